import { Stack, Textarea, TextInput } from "@mantine/core";
import type { ChangeEvent } from "react";
import type { Schemas } from "../api/client";
import { JsonValueInput } from "./JsonValueInput";
import { asText } from "./json";
import { SecretText } from "./SecretInput";
import { MultiSelect, Select } from "./Select";

type Variable = Schemas["SurveyVar"];
export type SurveyValues = Record<string, unknown>;

export function surveyDefaults(survey: Variable[] = []): SurveyValues {
  const given = survey.filter(({ default_value: value, type }) => value != null && (type === "json" || value !== ""));
  return Object.fromEntries(given.map((variable) => [variable.name, variable.default_value]));
}

interface InputProps {
  variable: Variable;
  value: unknown;
  onChange: (value: unknown) => void;
}

/** The input that fits one variable's type. */
export function SurveyInput({ variable, value, onChange }: InputProps) {
  const { name, title, description, required, type } = variable;
  // A field that is left empty is not sent, so its default applies.
  const fallback = required ? "" : asText(variable.default_value);
  const field = { label: title || name, description, required };
  const text = {
    ...field,
    placeholder: fallback,
    value: asText(value),
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onChange(event.currentTarget.value || undefined),
  };
  // A select refuses to draw two options with one value.
  const labels = new Map(variable.values?.map((choice) => [choice.value, choice.name || choice.value]));
  const data = Array.from(labels, ([value, label]) => ({ value, label }));

  switch (type) {
    case "int":
      return <TextInput {...text} inputMode="numeric" pattern="-?[0-9]+" title="A whole number" />;
    case "text":
      return <Textarea {...text} autosize minRows={3} maxRows={12} />;
    case "secret":
      return <SecretText {...text} />;
    case "json":
      return <JsonValueInput {...field} placeholder={fallback || "Any JSON value"} value={value} onChange={onChange} />;
    case "enum":
      return (
        <Select
          placeholder={labels.get(fallback) ?? "Choose one"}
          {...field}
          data={data}
          searchable
          clearable={!required}
          value={asText(value) || null}
          onChange={(chosen) => onChange(chosen ?? undefined)}
        />
      );
    case "select": {
      const chosen = [value].flat().map(asText).filter(Boolean);
      return (
        <MultiSelect
          {...field}
          required={required && !chosen.length}
          withAsterisk={required}
          data={data}
          searchable
          value={chosen}
          onChange={(next) => onChange(next.length || fallback ? next : undefined)}
        />
      );
    }
    default:
      return <TextInput {...text} autoComplete="off" />;
  }
}

interface FieldsProps {
  survey?: Variable[];
  values: SurveyValues;
  onChange: (values: SurveyValues) => void;
}

/** Put it in a `<form>`, which then waits for required and well-formed values. */
export function SurveyFields({ survey = [], values, onChange }: FieldsProps) {
  if (!survey.length) return null;
  return (
    <Stack gap="sm">
      {survey.map((variable) => (
        <SurveyInput
          key={variable.name}
          variable={variable}
          value={Object.hasOwn(values, variable.name) ? values[variable.name] : undefined}
          onChange={(value) => onChange({ ...values, [variable.name]: value })}
        />
      ))}
    </Stack>
  );
}
