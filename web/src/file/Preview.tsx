import { Badge, Button, Group, Modal, Stack, Text } from "@mantine/core";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { ErrorMessage } from "../common/Page";
import { useAction } from "../common/useAction";
import { useSave } from "../resources/kit/useSave";
import classes from "./file.module.css";
import { Mistakes } from "./Mistakes";

interface ProjectFile {
  text: string;
  prune: boolean;
}

const COLOURS = { create: "teal", update: "blue", delete: "red" };

/** Gives what would change, or the file's mistakes. */
export function useDryRun() {
  const { params } = useProject();
  return useAction({
    meta: { inline: true },
    async mutationFn(file: ProjectFile) {
      const call = api.POST("/api/project/{project_id}/file", { params, body: { ...file, dry_run: true } });
      const refusal = (await call.catch(() => null))?.error as Schemas["Refusal"] | undefined;
      return refusal?.mistakes ?? (await ask(call));
    },
  });
}

function Change({ change }: { change: Schemas["Change"] }) {
  return (
    <Stack component="li" gap={4}>
      <Group gap="xs" wrap="nowrap">
        <Badge color={COLOURS[change.action]} variant="light" miw={80} flex="none">
          {change.action}
        </Badge>
        <Text size="sm">
          {change.kind === "environment" ? "variable group" : change.kind} <b>{change.name}</b>
        </Text>
      </Group>
      {Boolean(change.details?.length) && (
        <div className={classes.diff}>
          {change.details?.map((line, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move.
            <div key={index} data-sign={line[0]}>
              {line}
            </div>
          ))}
        </div>
      )}
    </Stack>
  );
}

interface Props {
  file: ProjectFile;
  planned: Schemas["ShownApplied"];
  onClose: () => void;
  onApplied: () => void;
}

export function Preview({ file, planned, onClose, onApplied }: Props) {
  const { params } = useProject();
  // With the fingerprint, the server refuses unless this diff is still the whole truth.
  const body = { ...file, fingerprint: planned.fingerprint };
  const apply = useSave(() => ask(api.POST("/api/project/{project_id}/file", { params, body })), onApplied);
  const deletes = planned.changes.some(({ action, details }) => action === "delete" || details?.some(isLoss));
  return (
    <Modal opened title="What would change" size="xl" onClose={onClose}>
      <Stack style={{ overflowWrap: "anywhere" }}>
        {planned.warnings.length > 0 && <Mistakes mistakes={planned.warnings} />}
        {planned.changes.length === 0 && <Text size="sm">Nothing: the project matches the file.</Text>}
        <Stack component="ul" gap="xs" m={0} p={0}>
          {planned.changes.map((change) => (
            <Change key={`${change.kind} ${change.name}`} change={change} />
          ))}
        </Stack>
        {planned.not_in_file.length > 0 && (
          <Text size="sm" c="dimmed">
            Not in the file, and kept: {planned.not_in_file.join(", ")}.
          </Text>
        )}
        {planned.missing_secrets.length > 0 && (
          <Text size="sm">
            Secrets with no value: {planned.missing_secrets.join(", ")}. Set them under Keys and Variable groups.
          </Text>
        )}
        <ErrorMessage error={apply.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            Back to the file
          </Button>
          {planned.changes.length > 0 && (
            <Button color={deletes ? "red" : undefined} loading={apply.saving} onClick={apply.onSubmit}>
              {deletes ? "Apply and delete" : "Apply"}
            </Button>
          )}
        </Group>
      </Stack>
    </Modal>
  );
}

function isLoss(line: string): boolean {
  return line.startsWith("!");
}
