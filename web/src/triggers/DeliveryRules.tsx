import { Input, SimpleGrid, Stack, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { Rows } from "../common/Rows";
import { Select } from "../common/Select";
import { bind, choices, type Form } from "../resources/kit/bind";
import { useTarget } from "./TargetFields";

type Props = { form: Form<Schemas["Integration"]> };
type Value = Schemas["ExtractedValue"];
type Source = Value["value_source"];
type BodyType = Value["body_data_type"];

const METHODS = { equals: "is", unequals: "is not", contains: "contains" };

export function Matchers({ form }: Props) {
  return (
    <Titled label="Matchers" description="A delivery starts something only if it passes them all.">
      <Rows<Schemas["Matcher"]>
        noun="matcher"
        rows={form.values.matchers ?? []}
        blank={{ method: "equals" }}
        onChange={(matchers) => form.set({ matchers })}
      >
        {(matcher, set) => (
          <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="xs" flex={1}>
            <Place
              source={matcher.match_type}
              bodyType={matcher.body_data_type}
              example="status"
              text={bind(matcher, set).text("key")}
              onChange={(match_type, body_data_type) => set({ match_type, body_data_type })}
            />
            <Select aria-label="Comparison" {...bind(matcher, set).choice("method", METHODS)} />
            <TextInput aria-label="Value" placeholder="firing" {...bind(matcher, set).text("value")} />
          </SimpleGrid>
        )}
      </Rows>
    </Titled>
  );
}

export function Values({ form }: Props) {
  const { template, inputs } = useTarget(form.values);
  const rows = form.values.extract_values ?? [];
  const idOf = (value: Value) => `${value.variable_type ?? "environment"}:${value.variable}`;
  const offered: Value[] = [
    ...inputs.map(({ name }) => ({ variable: name })),
    ...taskFields(template).map((variable) => ({ variable, variable_type: "task" as const })),
    ...rows.filter(({ variable }) => variable),
  ];
  const labels = offered.map((value) => [
    idOf(value),
    `${value.variable_type === "task" ? "Task's " : ""}${value.variable}`,
  ]);
  return (
    <Titled label="Values" description="Each fills an input from the delivery. A sender can set nothing else.">
      <Rows<Value>
        noun="value"
        rows={rows}
        blank={{ variable: "" }}
        onChange={(extract_values) => form.set({ extract_values })}
      >
        {(value, set) => (
          <SimpleGrid cols={{ base: 2, sm: 3 }} spacing="xs" flex={1}>
            <Place
              source={value.value_source}
              bodyType={value.body_data_type}
              example="alerts.0.labels.instance"
              text={bind(value, set).text("key")}
              onChange={(value_source, body_data_type) => set({ value_source, body_data_type })}
            />
            <Select
              aria-label="Fills"
              placeholder="The input that it fills"
              nothingFoundMessage="What it starts has no inputs"
              required
              searchable
              data={choices(Object.fromEntries(labels))}
              value={value.variable ? idOf(value) : null}
              onChange={(id) => {
                const chosen = offered.find((each) => idOf(each) === id);
                set({ variable: chosen?.variable, variable_type: chosen?.variable_type });
              }}
            />
          </SimpleGrid>
        )}
      </Rows>
    </Titled>
  );
}

function taskFields(template?: Schemas["ShownTemplate"]) {
  if (!template) return [];
  const lists = (["limit", "tags", "skip_tags"] as const).filter(
    (name) => template.task_params?.[`allow_override_${name}`],
  );
  return ["message", ...lists, ...(template.allow_override_branch_in_task ? ["git_branch", "commit_hash"] : [])];
}

interface PlaceProps {
  source: Source;
  bodyType: BodyType;
  example: string;
  text: ReturnType<Form<Value>["text"]>;
  onChange: (source: Source, bodyType: BodyType) => void;
}

/** Where in a delivery something is. */
function Place({ source, bodyType, example, text, onChange }: PlaceProps) {
  const place = source === "header" ? source : (bodyType ?? "json");
  return (
    <>
      <Select
        aria-label="From"
        data={choices({ json: "Path in the JSON", header: "Header", string: "Body as text" })}
        value={place}
        onChange={(next) => onChange(next === "header" ? next : "body", next === "string" ? next : "json")}
      />
      <TextInput
        aria-label={place === "header" ? "Header's name" : "Path"}
        placeholder={{ json: example, header: "X-GitHub-Event", string: "" }[place]}
        disabled={place === "string"}
        {...text}
      />
    </>
  );
}

function Titled({ label, description, children }: { label: string; description: string; children: ReactNode }) {
  return (
    <Stack gap={6} role="group" aria-label={label}>
      <div>
        <Input.Label labelElement="div">{label}</Input.Label>
        <Input.Description>{description}</Input.Description>
      </div>
      {children}
    </Stack>
  );
}
