import { Fieldset, Group, Radio, Text, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { Rows } from "../common/Rows";
import { SecretText } from "../common/SecretInput";
import { Select } from "../common/Select";
import { useCollection } from "./collections";
import { bind, type Form } from "./kit/bind";
import { CodeInput, NameInput } from "./kit/fields";
import { ResourcePage } from "./kit/ResourcePage";
import { rewritten, type SecretRow, secretChanges, toRows, type VariableRow } from "./variables";

interface Draft {
  name: string;
  json: VariableRow[];
  env: VariableRow[];
  jinja: boolean | null;
  secrets: SecretRow[];
}

const BLANK: VariableRow = { name: "", type: "text", value: "" };
const JINJA = /\{[{%]/;
const NAMES_SHOWN = 4;

function names(rows: { name: string; unset?: boolean | null }[] = []) {
  const shown = rows.slice(0, NAMES_SHOWN).map(({ name, unset }) => (unset ? `${name} (no value yet)` : name));
  return shown.join(", ") + (rows.length > NAMES_SHOWN ? ` and ${rows.length - NAMES_SHOWN} more` : "");
}

function fromDraft(
  { json, env, secrets, ...rest }: Draft,
  group?: Schemas["ShownEnvironment"],
): Schemas["Environment"] {
  const changes = secretChanges(secrets, group?.secrets);
  const fields = { ...rest, json: rewritten(group?.json, json), env: rewritten(group?.env, env) };
  return changes.length ? { ...fields, secrets: changes } : fields;
}

export default function EnvironmentsPage() {
  const groups = useCollection("environment");
  return (
    <ResourcePage<Schemas["ShownEnvironment"], Draft>
      {...groups}
      title="Variable groups"
      noun="variable group"
      about="A variable group holds values and secrets that several templates can share."
      columns={[
        ["Name", (group) => group.name],
        ["Variables", (group) => names([...toRows(group.json), ...toRows(group.env)])],
        ["Secrets", (group) => names(group.secrets)],
      ]}
      draft={(group) => ({
        name: group?.name ?? "",
        json: toRows(group?.json),
        env: toRows(group?.env),
        jinja: group?.jinja ?? null,
        secrets: group?.secrets?.map((secret) => ({ ...secret, secret: "" })) ?? [],
      })}
      save={(draft, group) => groups.save(fromDraft(draft, group), group)}
      size="xl"
      Fields={Fields}
    />
  );
}

function Fields({ form }: { form: Form<Draft> }) {
  const { json, env, secrets } = form.values;
  return (
    <>
      <NameInput {...form.text("name")} />
      <Part title="Variables" about="Ansible and Terraform get them as variables, and scripts as name=value arguments.">
        <Rows noun="variable" rows={json} blank={BLANK} onChange={(json) => form.set({ json })}>
          {(row, set) => <Variable row={bind(row, set)} typed />}
        </Rows>
        <Jinja form={form} />
      </Part>
      <Part title="Environment variables" about="Set for the task's process, whatever its app.">
        <Rows noun="environment variable" rows={env} blank={BLANK} onChange={(env) => form.set({ env })}>
          {(row, set) => <Variable row={bind(row, set)} typed={row.type === "json"} />}
        </Rows>
      </Part>
      <Part title="Secrets" about="Stored encrypted, masked in logs and never shown again.">
        <Rows<SecretRow>
          noun="secret"
          rows={secrets}
          blank={{ name: "", type: "var", secret: "" }}
          onChange={(secrets) => form.set({ secrets })}
        >
          {(row, set) => <Secret row={bind(row, set)} />}
        </Rows>
      </Part>
    </>
  );
}

function Jinja({ form }: { form: Form<Draft> }) {
  const { json, jinja } = form.values;
  if (jinja === null && !json.some((row) => JINJA.test(row.value))) return null;
  return (
    <Radio.Group
      label="What should Ansible do with {{ … }} in these variables?"
      description="Secrets, outputs and the values that a caller sends always stay text."
      required
      mt="sm"
      value={jinja === null ? null : String(jinja)}
      onChange={(choice) => form.set({ jinja: choice === "true" })}
    >
      <Group mt="xs">
        <Radio required value="true" label="Evaluate it as Jinja" />
        <Radio required value="false" label="Keep it as text" />
      </Group>
    </Radio.Group>
  );
}

function Part({ title, about, children }: { title: string; about: string; children: ReactNode }) {
  return (
    <Fieldset
      legend={title}
      variant="unstyled"
      mt="xs"
      mx={0}
      styles={{ legend: { fontWeight: 600, marginBottom: 0 } }}
    >
      <Text size="xs" c="dimmed" mb="xs">
        {about}
      </Text>
      {children}
    </Fieldset>
  );
}

function Variable({ row, typed }: { row: Form<VariableRow>; typed: boolean }) {
  return (
    <>
      <TextInput aria-label="Name" placeholder="Name" required w="30%" {...row.text("name")} />
      <CodeInput aria-label="Value" placeholder="Value" flex={1} maxRows={8} {...row.text("value")} />
      {typed && <Select aria-label="Type" w="20%" {...row.choice("type", { text: "Text", json: "JSON" })} />}
    </>
  );
}

function Secret({ row }: { row: Form<SecretRow> }) {
  const stored = Boolean(row.values.id);
  return (
    <>
      <TextInput aria-label="Name" placeholder="Name" required w="30%" {...row.text("name")} />
      <SecretText
        aria-label="Value"
        placeholder={row.values.unset ? "No value yet" : stored ? "Stored. Type to replace it" : "Value"}
        required={!stored}
        flex={1}
        {...row.text("secret")}
      />
      <Select aria-label="Type" w="20%" {...row.choice("type", { var: "Variable", env: "Environment" })} />
    </>
  );
}
