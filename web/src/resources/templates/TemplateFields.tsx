import { SimpleGrid, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { MultiSelect, Select } from "../../common/Select";
import { SurveyEditor } from "../../common/SurveyEditor";
import { useCollection, useItems } from "../collections";
import type { Form } from "../kit/bind";
import { byId, NameInput, Section } from "../kit/fields";
import type { Editing } from "../kit/ResourcePage";
import { AnsibleOptions, TerraformOptions } from "./AppOptions";
import { APPS, type App, appOf } from "./apps";
import { type Draft, fromDraft, toDraft, withApp } from "./draft";
import { Advanced, BuildOptions, Overrides } from "./RunOptions";
import { Source } from "./Source";

type Template = Schemas["ShownTemplate"];

/** A new template goes in the view `viewId`. */
export function useTemplateEditing(viewId?: number): Editing<Template, Draft> {
  const { mayChange, query, save } = useCollection("templates");
  return {
    noun: "template",
    size: "xl",
    mayChange,
    query,
    draft: (template) => (template ? toDraft(template) : { ...toDraft(), view_id: viewId }),
    Fields: TemplateFields,
    save: (draft, template) => save(fromDraft(draft), template),
  };
}

function TemplateFields({ form, item }: { form: Form<Draft>; item?: Template }) {
  const { app, survey_vars = [], environment_ids = [] } = form.values;
  const groups = useItems("environment");
  const usedGroups = groups?.filter(({ id }) => environment_ids.includes(id)) ?? [];
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <NameInput {...form.text("name")} />
        <Select
          label="App"
          data={Object.entries(APPS).map(([value, { label }]) => ({ value, label }))}
          maxDropdownHeight={320}
          value={app}
          onChange={(next) => form.set(withApp(form.values, next as App))}
        />
      </SimpleGrid>
      <Source form={form} />
      <div>
        <Section title="Inputs" summary={survey_vars.map(({ name }) => name).join(", ")}>
          <Text size="xs" c="dimmed">
            Survey variables: asked for when a task starts, or filled from earlier nodes in a workflow.
          </Text>
          <SurveyEditor survey={survey_vars} onChange={(survey_vars) => form.set({ survey_vars })} allowSecrets />
        </Section>
        <Section title="Variable groups" summary={usedGroups.map(({ name }) => name).join(", ")}>
          <MultiSelect
            label="Groups"
            description="Every task gets their variables and secrets."
            data={byId(groups)}
            searchable
            nothingFoundMessage="Nothing to choose from"
            value={environment_ids.map(String)}
            onChange={(ids) => form.set({ environment_ids: ids.map(Number) })}
          />
        </Section>
        {app === "ansible" && <AnsibleOptions form={form} />}
        {appOf(form.values).terraform && <TerraformOptions form={form} />}
        <Overrides form={form} />
        <BuildOptions form={form} ownId={item?.id} />
        <Advanced form={form} />
      </div>
    </>
  );
}
