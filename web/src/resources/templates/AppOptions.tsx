import { Checkbox, Input, SimpleGrid, TagsInput, TextInput } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { Rows } from "../../common/Rows";
import { Select } from "../../common/Select";
import { useItems } from "../collections";
import { bind, type Form } from "../kit/bind";
import { IdSelect, Section } from "../kit/fields";
import { appOf, inventoriesFor } from "./apps";
import type { Draft } from "./draft";

type Vault = Schemas["Vault"];

export const optionsOf = (form: Form<Draft>) =>
  bind(form.values.task_params ?? {}, (task_params) => form.set({ task_params }));

export function AnsibleOptions({ form }: { form: Form<Draft> }) {
  const options = optionsOf(form);
  return (
    <Section title="Ansible options">
      <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
        <TagsInput label="Limit" placeholder="Hosts or groups" {...options.list("limit")} />
        <TagsInput label="Tags" {...options.list("tags")} />
        <TagsInput label="Skip tags" {...options.list("skip_tags")} />
      </SimpleGrid>
      <TextInput label="Working directory" placeholder="The repository's root" {...form.text("working_directory")} />
      <Checkbox label="Do not install Galaxy requirements" {...options.flag("skip_galaxy_install")} />
      <Input.Label labelElement="div">Vaults</Input.Label>
      <Rows<Vault>
        noun="vault"
        rows={form.values.vaults ?? []}
        blank={{ type: "password" }}
        onChange={(vaults) => form.set({ vaults })}
      >
        {(vault, set) => <VaultFields vault={bind(vault, set)} />}
      </Rows>
    </Section>
  );
}

function VaultFields({ vault }: { vault: Form<Vault> }) {
  const keys = useItems("keys");
  return (
    <>
      <TextInput aria-label="Vault id" placeholder="Vault id" w="25%" {...vault.text("name")} />
      <Select aria-label="Password from" w="25%" {...vault.choice("type", { password: "A key", script: "A script" })} />
      {vault.values.type === "script" ? (
        <TextInput
          aria-label="Vault script"
          placeholder="vault-client.py"
          required
          flex={1}
          {...vault.text("script")}
        />
      ) : (
        <IdSelect aria-label="Vault key" required flex={1} items={keys} {...vault.id("vault_key_id")} />
      )}
    </>
  );
}

export function TerraformOptions({ form }: { form: Form<Draft> }) {
  const options = optionsOf(form);
  const workspaces = inventoriesFor(form.values, useItems("inventory"));
  return (
    <Section title={`${appOf(form.values).label} options`}>
      <IdSelect label="Workspace" placeholder="default" items={workspaces} {...form.id("inventory_id")} />
      <Checkbox label="Apply without asking for confirmation" {...options.flag("auto_approve")} />
      {options.values.override_backend != null && (
        <Checkbox
          label="Use Semaphore's built-in backend"
          description="It is not available, so tasks fail while this is on."
          {...options.flag("override_backend")}
        />
      )}
    </Section>
  );
}
