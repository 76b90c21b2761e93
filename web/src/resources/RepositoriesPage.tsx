import { Text, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useCollection, useItems } from "./collections";
import type { Form } from "./kit/bind";
import { IdSelect, NameInput, nameOf } from "./kit/fields";
import { ResourcePage } from "./kit/ResourcePage";

type Repository = Schemas["Repository"];

/** May wrap after each slash. */
const breakable = (url: string) =>
  Array.from(url.matchAll(/[^/]*\/*/g), ({ 0: part, index }) => [part, <wbr key={index} />]);

export default function RepositoriesPage() {
  const keys = useItems("keys");
  return (
    <ResourcePage<Schemas["ShownRepository"], Repository>
      {...useCollection("repositories")}
      title="Repositories"
      noun="repository"
      about="A repository holds the playbooks, scripts and Terraform code that templates run."
      columns={[
        ["Name", (repository) => repository.name],
        [
          "Location",
          (repository) => (
            <Text inherit ff="monospace">
              {breakable(repository.git_url)}
            </Text>
          ),
        ],
        ["Branch", (repository) => repository.git_branch],
        ["Key", (repository) => nameOf(keys, repository.ssh_key_id)],
      ]}
      draft={(repository) => repository ?? { name: "", git_url: "" }}
      Fields={Fields}
    />
  );
}

function Fields({ form }: { form: Form<Repository> }) {
  return (
    <>
      <NameInput {...form.text("name")} />
      <TextInput
        label="URL or folder"
        description="A git URL, or the absolute path of a bare repository or a folder. A folder is used in place."
        placeholder="git@example.com:ops/playbooks.git"
        required
        {...form.text("git_url")}
      />
      <TextInput label="Branch or tag" placeholder="The default branch" {...form.text("git_branch")} />
      <IdSelect
        label="Key"
        description="An SSH key, or a login and password for HTTPS. A public repository needs none."
        items={useItems("keys")}
        {...form.id("ssh_key_id")}
      />
    </>
  );
}
