import { Text, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { asText, parseExactly } from "../common/json";
import { Select } from "../common/Select";
import { SurveyFields } from "../common/SurveyForm";
import { useItems } from "../resources/collections";
import { bind } from "../resources/kit/bind";
import { Section } from "../resources/kit/fields";
import { TaskOverrides } from "../resources/templates/TaskOverrides";

export type Aim = Pick<Schemas["NewSchedule"], "workflow_id" | "template_id" | "task_params">;

interface Props {
  aim: Aim;
  onChange: (change: Aim) => void;
}

/** The template, if it is one, and the inputs that a trigger may fill. */
export function useTarget(aim: Aim) {
  const template = useItems("templates")?.find(({ id }) => id === aim.template_id);
  const workflow = useItems("workflows")?.find(({ id }) => id === aim.workflow_id);
  return { template, inputs: ((template ?? workflow)?.survey_vars ?? []).filter(({ type }) => type !== "secret") };
}

export function TargetSelect({ aim, onChange }: Props) {
  const options = (field: keyof Aim, items: { id: number; name: string }[] = []) =>
    items.map(({ id, name }) => ({ value: `${field}:${id}`, label: name }));
  const templates = useItems("templates")?.filter(({ id, workflow_only }) => !workflow_only || id === aim.template_id);
  const chosen = aim.workflow_id ? `workflow_id:${aim.workflow_id}` : `template_id:${aim.template_id}`;
  return (
    <Select
      label="Starts"
      placeholder="Choose a workflow or a template"
      nothingFoundMessage="Nothing to choose from"
      required
      searchable
      data={[
        { group: "Workflows", items: options("workflow_id", useItems("workflows")) },
        { group: "Templates", items: options("template_id", templates) },
      ]}
      value={aim.workflow_id || aim.template_id ? chosen : null}
      onChange={(value) => {
        const [field = "", id] = String(value).split(":");
        onChange({ workflow_id: null, template_id: null, task_params: {}, [field]: Number(id) });
      }}
    />
  );
}

/** A variable that is left empty takes whatever its default is at the time. */
export function FixedInputs({ aim, onChange, optional }: Props & { optional?: boolean }) {
  const { inputs } = useTarget(aim);
  const values = (parseExactly(aim.task_params?.environment?.trim() || "{}") ?? {}) as Record<string, unknown>;
  const survey = inputs.map((input) => {
    const fallback = [input.default_value ?? []].flat().map(asText);
    const note = fallback.join(", ") && `If empty: ${fallback.join(", ")}`;
    const description = [input.description, note].filter(Boolean).join(" ");
    return { ...input, description, required: input.required && !note && !optional };
  });
  const undeclared = Object.keys(values).filter((name) => !inputs.some((input) => input.name === name));
  const fields = [...survey, ...undeclared.map((name) => ({ name, description: "Not one of its inputs." }))];
  function setValues(next: Record<string, unknown>) {
    onChange({ task_params: { ...aim.task_params, environment: JSON.stringify(next) } });
  }
  if (optional && !fields.length) return <Text size="sm">It has no inputs.</Text>;
  return <SurveyFields survey={fields} values={values} onChange={setValues} />;
}

const ANY_OVERRIDE = {
  allow_override_inventory: true,
  allow_override_limit: true,
  allow_override_tags: true,
  allow_override_skip_tags: true,
  allow_debug: true,
  allow_auto_approve: true,
};

/** As on a node, these apply whatever the template lets a person override. */
export function TaskOptions({ aim, onChange }: Props) {
  const { template } = useTarget(aim);
  const form = bind<Schemas["TaskRequest"]>(
    { ...aim.task_params, params: aim.task_params?.params ?? undefined },
    (task_params) => onChange({ task_params }),
  );
  if (!template) return null;
  const open = {
    ...template,
    build_template_id: null,
    allow_override_args_in_task: true,
    allow_override_branch_in_task: true,
    task_params: { ...template.task_params, ...ANY_OVERRIDE },
  };
  return (
    <Section title="Task options">
      <TaskOverrides template={open} form={form} />
      <TextInput label="Message" placeholder="Shown in the task's history" {...form.text("message")} />
    </Section>
  );
}
