import { Checkbox, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { NotifySetting } from "../../channels/NotifySetting";
import { NumberField } from "../../common/NumberField";
import { SurveyEditor } from "../../common/SurveyEditor";
import { useEditing } from "../context";
import type { Draft } from "../model/draft";
import { setInputs } from "../model/references";
import { Fields, Panel, Section } from "./Panel";

export function SettingsPanel({ onClose }: { onClose: () => void }) {
  const { draft, edit, types } = useEditing();
  const set = (change: Partial<Draft>) => edit((old) => ({ ...old, ...change }), Object.keys(change).join());
  return (
    <Panel title="Workflow settings" onClose={onClose}>
      <Fields>
        <Stack gap="sm" p="md">
          <TextInput label="Name" required value={draft.name} onChange={(event) => set({ name: event.target.value })} />
          <Textarea
            label="Description"
            autosize
            minRows={2}
            value={draft.description ?? ""}
            onChange={(event) => set({ description: event.target.value || undefined })}
          />
          <TextInput
            label="Start version"
            description="The first run's version. Each later run counts up its last number."
            placeholder="None"
            value={draft.start_version ?? ""}
            onChange={(event) => set({ start_version: event.target.value || undefined })}
          />
          <NumberField
            label="Most runs at once"
            placeholder="No limit"
            value={draft.max_active_runs}
            onChange={(max_active_runs) => set({ max_active_runs })}
          />
          <Checkbox
            label="Synchronous"
            description="A start answers with the finished run. Nodes that wait cannot be used."
            checked={draft.sync ?? false}
            onChange={(event) => set({ sync: event.target.checked })}
          />
          <Checkbox
            label="Allow a direct start"
            description="Anyone who may run tasks can start it by itself, even if it is a subflow behind an approval."
            checked={draft.allow_direct_start ?? false}
            onChange={(event) => set({ allow_direct_start: event.target.checked || undefined })}
          />
          <NotifySetting value={draft.notify} onChange={(notify) => set({ notify })} />
        </Stack>
        <Section title="Inputs" open>
          <Text size="xs" c="dimmed">
            Asked for when a run starts. Nodes read them as {"{{inputs.name}}"}.
          </Text>
          <SurveyEditor
            survey={draft.survey_vars}
            onChange={(survey) => edit((old) => setInputs(old, survey, types), "inputs")}
          />
        </Section>
      </Fields>
    </Panel>
  );
}
