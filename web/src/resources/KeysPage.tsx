import { Checkbox, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { keyIdsOf, takesClicks } from "../channels/services";
import { SecretInput, SecretText } from "../common/SecretInput";
import { Select } from "../common/Select";
import { useCollection, useItems } from "./collections";
import { bind, type Form } from "./kit/bind";
import { CodeInput, NameInput } from "./kit/fields";
import { ResourcePage } from "./kit/ResourcePage";

type Key = Schemas["Key"];
type ShownKey = Schemas["ShownKey"];

const TYPES = { ssh: "SSH key", login_password: "Login and password", string: "Secret text", none: "No secret" };

export default function KeysPage() {
  const keys = useCollection("keys");
  const { may } = useProject();
  const ownersKeys = useItems("channels")?.filter(takesClicks).flatMap(keyIdsOf) ?? [];
  return (
    <ResourcePage<ShownKey, Key>
      {...keys}
      title="Keys"
      noun="key"
      about="A key is an SSH key, a password or a token. It is stored encrypted, and never shown again."
      columns={[
        ["Name", (key) => key.name],
        ["Type", (key) => TYPES[key.type] + (key.unset ? " (no value yet)" : "")],
      ]}
      draft={(key) => key ?? { name: "", type: "ssh" }}
      save={(draft, key) =>
        keys.save(key && !draft.override_secret ? { name: draft.name, type: key.type } : draft, key)
      }
      viewable={false}
      locked={(key) => !may.manageUsers && ownersKeys.includes(key.id)}
      Fields={Fields}
    />
  );
}

function Fields({ form, item }: { form: Form<Key>; item?: ShownKey }) {
  return (
    <>
      <NameInput {...form.text("name")} />
      {item && (
        <Checkbox
          label={item.unset ? "Set the secret" : "Replace the secret"}
          description={
            item.unset
              ? "It has no value yet, so whatever needs this key fails."
              : "The stored one cannot be shown. Its login is replaced with it."
          }
          {...form.flag("override_secret")}
        />
      )}
      {(!item || form.values.override_secret) && (
        <>
          <Select label="Type" {...form.choice("type", TYPES)} />
          <Secret form={form} />
        </>
      )}
    </>
  );
}

function Secret({ form }: { form: Form<Key> }) {
  const ssh = bind(form.values.ssh ?? {}, (ssh) => form.set({ ssh }));
  const login = bind(form.values.login_password ?? {}, (login_password) => form.set({ login_password }));
  switch (form.values.type) {
    case "ssh":
      return (
        <>
          <TextInput label="Login" description="The user on the remote host." {...ssh.text("login")} />
          <CodeInput
            label="Private key"
            placeholder="-----BEGIN OPENSSH PRIVATE KEY-----"
            minRows={5}
            maxRows={8}
            required
            {...ssh.text("private_key")}
          />
          <SecretInput label="Passphrase" {...ssh.text("passphrase")} />
        </>
      );
    case "login_password":
      return (
        <>
          <TextInput label="Login" description="May be empty for a token." {...login.text("login")} />
          <SecretInput label="Password" required {...login.text("password")} />
        </>
      );
    case "string":
      return <SecretText label="Value" required {...form.text("string")} />;
    default:
      return null;
  }
}
