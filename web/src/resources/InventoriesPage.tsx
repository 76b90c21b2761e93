import { SimpleGrid, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { Select } from "../common/Select";
import { useCollection, useItems } from "./collections";
import type { Form } from "./kit/bind";
import { CodeInput, IdSelect, NameInput, nameOf } from "./kit/fields";
import { ResourcePage } from "./kit/ResourcePage";
import { isWorkspace } from "./templates/apps";

type Inventory = Schemas["Inventory"];

const TYPES = {
  static: "Ansible hosts (INI)",
  "static-yaml": "Ansible hosts (YAML)",
  file: "Ansible file in a repository",
  "terraform-workspace": "Terraform workspace",
  "tofu-workspace": "OpenTofu workspace",
  "terragrunt-workspace": "Terragrunt workspace",
};

export default function InventoriesPage() {
  const keys = useItems("keys");
  return (
    <ResourcePage<Schemas["ShownInventory"], Inventory>
      {...useCollection("inventory")}
      title="Inventories"
      noun="inventory"
      about="An inventory names the hosts that Ansible works on, or a Terraform workspace."
      columns={[
        ["Name", (inventory) => inventory.name],
        ["Type", (inventory) => TYPES[inventory.type ?? "static"]],
        ["Login key", (inventory) => nameOf(keys, inventory.ssh_key_id)],
      ]}
      draft={(inventory) => inventory ?? { name: "", type: "static" }}
      Fields={Fields}
    />
  );
}

function Fields({ form }: { form: Form<Inventory> }) {
  const keys = useItems("keys");
  return (
    <>
      <NameInput {...form.text("name")} />
      <Select label="Type" {...form.choice("type", TYPES)} />
      <Content form={form} />
      {!isWorkspace(form.values) && (
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
          <IdSelect label="Login key" description="Connects to the hosts." items={keys} {...form.id("ssh_key_id")} />
          <IdSelect
            label="Become key"
            description="For plays that use sudo."
            items={keys}
            {...form.id("become_key_id")}
          />
        </SimpleGrid>
      )}
    </>
  );
}

function Content({ form }: { form: Form<Inventory> }) {
  const repositories = useItems("repositories");
  const content = form.text("inventory");
  if (isWorkspace(form.values)) return <TextInput label="Workspace" placeholder="default" required {...content} />;
  if (form.values.type === "file") {
    return (
      <>
        <TextInput
          label="Path"
          description="A file or a folder. An absolute path is read on the runner."
          placeholder="hosts.yml"
          required
          {...content}
        />
        <IdSelect
          label="Repository"
          placeholder="The template's own"
          items={repositories}
          {...form.id("repository_id")}
        />
      </>
    );
  }
  const example =
    form.values.type === "static-yaml" ? "web:\n  hosts:\n    web1.example.com:" : "[web]\nweb1.example.com";
  return <CodeInput label="Hosts" minRows={6} placeholder={example} {...content} />;
}
