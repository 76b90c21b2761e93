import { Checkbox, Group, Paper, SimpleGrid, Stack, TagsInput, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { NameInput, unlessFree } from "./NameInput";
import { Rows } from "./Rows";
import { Select } from "./Select";
import { SurveyInput } from "./SurveyForm";

type Variable = Schemas["SurveyVar"];
type Type = Exclude<Variable["type"], "" | undefined>;

const TYPES: { value: Type; label: string }[] = [
  { value: "string", label: "Text" },
  { value: "text", label: "Long text" },
  { value: "int", label: "Whole number" },
  { value: "enum", label: "One choice" },
  { value: "select", label: "Several choices" },
  { value: "json", label: "JSON" },
  { value: "secret", label: "Secret" },
];

const NAME = /^[\p{L}_][\p{L}\p{N}_-]*$/u;

const hasChoices = (type: Variable["type"]) => type === "enum" || type === "select";

interface Props {
  survey?: Variable[];
  onChange: (survey: Variable[]) => void;
  /** For a template. A workflow's inputs are stored in the clear, and reach no process by themselves. */
  allowSecrets?: boolean;
}

export function SurveyEditor({ survey = [], onChange, allowSecrets = false }: Props) {
  return (
    <Rows<Variable> noun="input" rows={survey} blank={{ name: "" }} onChange={onChange}>
      {(variable, set) => <VariableFields survey={survey} variable={variable} set={set} allowSecrets={allowSecrets} />}
    </Rows>
  );
}

interface FieldsProps {
  survey: Variable[];
  variable: Variable;
  set: (change: Partial<Variable>) => void;
  allowSecrets: boolean;
}

function VariableFields({ survey, variable, set, allowSecrets }: FieldsProps) {
  const { type, values } = variable;

  function checkName(name: string) {
    if (!NAME.test(name)) return "Use letters, digits, _ and -, with no digit or - first.";
    return unlessFree(
      name,
      survey.map((other) => other.name),
    );
  }

  function setChoices(chosen: string[]) {
    const fits = [variable.default_value].flat().every((value) => chosen.includes(String(value)));
    set({
      values: chosen.map((value) => values?.find((choice) => choice.value === value) ?? { name: value, value }),
      default_value: fits ? variable.default_value : undefined,
    });
  }

  return (
    <Paper withBorder p="sm" flex={1} miw={0}>
      <Stack gap="xs">
        <SimpleGrid type="container" cols={{ base: 1, "380px": 2 }} spacing="xs">
          <NameInput
            label="Variable name"
            required
            value={variable.name}
            check={checkName}
            onChange={(name) => set({ name })}
          />
          <Select
            label="Type"
            data={TYPES.filter(({ value }) => value !== "secret" || allowSecrets || type === "secret")}
            value={type || "string"}
            onChange={(next) =>
              set({ type: next as Type, default_value: undefined, values: hasChoices(next as Type) ? values : null })
            }
          />
          <TextInput
            label="Label"
            placeholder={variable.name}
            value={variable.title ?? ""}
            onChange={(event) => set({ title: event.currentTarget.value })}
          />
          <TextInput
            label="Help text"
            value={variable.description ?? ""}
            onChange={(event) => set({ description: event.currentTarget.value })}
          />
          {hasChoices(type) && (
            <TagsInput
              label="Choices"
              placeholder={values?.length ? undefined : "Type one, then Enter"}
              withAsterisk
              value={values?.map((choice) => choice.value) ?? []}
              onChange={setChoices}
            />
          )}
          {type !== "secret" && (
            <SurveyInput
              variable={{ name: "Default", type, values }}
              value={variable.default_value}
              onChange={(value) => set({ default_value: value })}
            />
          )}
        </SimpleGrid>
        <Group>
          <Checkbox
            label="Required"
            checked={variable.required ?? false}
            onChange={(event) => set({ required: event.currentTarget.checked })}
          />
          {allowSecrets && type !== "secret" && (
            <Checkbox
              label="Pass as an environment variable"
              checked={variable.target === "env"}
              onChange={(event) => set({ target: event.currentTarget.checked ? "env" : null })}
            />
          )}
        </Group>
      </Stack>
    </Paper>
  );
}
