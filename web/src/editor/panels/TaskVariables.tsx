import { Group, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { parseExactly } from "../../common/json";
import { Select } from "../../common/Select";
import { useEditing } from "../context";
import type { ConfigProps } from "../forms/ConfigForm";
import { MapInput } from "../forms/MapInput";
import { ValueInput } from "../forms/ValueInput";
import type { Step } from "../model/draft";
import { isRecord, type Values, variableShape } from "../model/schema";
import classes from "./panels.module.css";

interface Props extends Omit<ConfigProps, "shape"> {
  node: Step;
  template: Schemas["ShownTemplate"];
}

const split = (record: Values, keep: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(record).filter(([name, value]) => value !== undefined && keep(name)));

function parsed(text?: string | null): Values {
  try {
    const value = parseExactly(text || "{}");
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** One row for each survey variable, over the three places where a node can give it a value. */
export function TaskVariables({ node, template, values, onChange }: Props) {
  const runInputs = useEditing().draft.survey_vars?.map(({ name }) => name) ?? [];
  const inputs = isRecord(values.inputs) ? values.inputs : {};
  const links = node.survey_inputs ?? [];
  const environment = parsed(node.task_params?.environment);
  const declared = template.survey_vars?.filter(({ type }) => type !== "secret") ?? [];
  const isDeclared = (name: string) => declared.some((variable) => variable.name === name);
  const leftOver = [...new Set([...Object.keys(inputs), ...links.map((link) => link.var)])].filter(
    (name) => !isDeclared(name),
  );
  const variables: Schemas["SurveyVar"][] = [
    ...declared,
    ...leftOver.map((name) => ({ name, type: "json" as const, description: "The template has no such variable." })),
  ];
  const others = split(environment, (name) => !isDeclared(name));

  function setEnvironment(next: Values, field: string) {
    const text = JSON.stringify(next);
    onChange({ ...values, task_params: { ...node.task_params, environment: text === "{}" ? undefined : text } }, field);
  }

  function setLink(name: string, workflow_var: string | null) {
    const kept = links.filter((link) => link.var !== name);
    onChange(
      { ...values, survey_inputs: workflow_var ? [...kept, { var: name, workflow_var }] : kept },
      `link ${name}`,
    );
  }

  return (
    <>
      {typeof values.inputs === "string" && (
        <ValueInput
          label="All variables"
          shape={{}}
          value={values.inputs}
          onChange={(next) => onChange({ ...values, inputs: next }, "inputs")}
        />
      )}
      {!variables.length && (
        <Text size="xs" c="dimmed">
          This template asks for no variables.
        </Text>
      )}
      {variables.map((variable) => {
        const { name, title, description, required, default_value } = variable;
        const link = links.find((one) => one.var === name)?.workflow_var;
        return (
          <fieldset key={name} className={classes.fields} aria-label={`Variable ${name}`}>
            {typeof values.inputs !== "string" && (
              <ValueInput
                label={title || name}
                description={description ?? undefined}
                required={required}
                placeholder={link ? `From the run input ${link}` : "From an earlier task's outputs"}
                shape={variableShape(variable)}
                value={inputs[name]}
                onChange={(value) =>
                  onChange({ ...values, inputs: split({ ...inputs, [name]: value }, () => true) }, `input ${name}`)
                }
              />
            )}
            <More title={`Other sources of ${name}`} open={!!link || name in environment}>
              <Group grow gap="xs" align="flex-start">
                <Select
                  size="xs"
                  label="Run input"
                  placeholder="None"
                  clearable
                  nothingFoundMessage="Add inputs in the workflow's settings"
                  data={[...new Set([...runInputs, link ?? ""])].filter(Boolean)}
                  value={link ?? null}
                  onChange={(next) => setLink(name, next)}
                />
                <ValueInput
                  size="xs"
                  label="Fallback"
                  shape={{ ...variableShape(variable), "x-verbatim": true, "x-default": default_value ?? undefined }}
                  value={environment[name]}
                  onChange={(value) => setEnvironment({ ...environment, [name]: value }, `fallback ${name}`)}
                />
              </Group>
            </More>
          </fieldset>
        );
      })}
      <More title="Extra variables" open={Object.keys(others).length > 0}>
        <MapInput
          noun="variable"
          shape={{ "x-verbatim": true }}
          taken={declared.map(({ name }) => name)}
          value={others}
          onChange={(next) => setEnvironment({ ...split(environment, isDeclared), ...next }, "extra")}
        />
      </More>
    </>
  );
}

function More({ title, open, children }: { title: string; open: boolean; children: ReactNode }) {
  const [beginsOpen] = useState(open);
  return (
    <details className={classes.more} open={beginsOpen}>
      <summary>{title}</summary>
      {children}
    </details>
  );
}
