import { Input, SimpleGrid, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { SecretInput } from "../common/SecretInput";
import { Select } from "../common/Select";
import { useCollection, useItems } from "../resources/collections";
import { bind, type Form } from "../resources/kit/bind";
import { IdSelect, NameInput, Section } from "../resources/kit/fields";
import { type Channel, type KeyField, keysOf, SERVICES, TITLES } from "./services";

export type Draft = Omit<Schemas["Channel"], KeyField> &
  Partial<Record<KeyField, number | null>> & { pasted?: Partial<Record<KeyField, string>> };

const NO_KEYS = { key_id: null, app_key_id: null, signing_key_id: null };
const WITHOUT_CLICKS = { slack: TITLES.slack, webhook: TITLES.webhook };

/** A pasted secret becomes a key first, which goes again if the channel is refused. */
export function useSaveChannel() {
  const channels = useCollection("channels");
  const keys = useCollection("keys");
  return async ({ pasted = {}, ...fields }: Draft, channel?: Channel) => {
    const made: Schemas["ShownKey"][] = [];
    try {
      for (const [field, { label }] of keysOf(fields.type)) {
        if (fields[field] || !pasted[field]) continue;
        const key = { name: `${fields.name} ${label.toLowerCase()}`, type: "string" as const };
        const id = await keys.save({ ...key, string: pasted[field] });
        made.push({ ...key, id } as Schemas["ShownKey"]);
        fields[field] = id;
      }
      return await channels.save(fields as Schemas["Channel"], channel);
    } catch (refusal) {
      await Promise.allSettled(made.map(keys.remove));
      throw refusal;
    }
  };
}

export function ChannelFields({ form }: { form: Form<Draft> }) {
  const { type } = form.values;
  const isOwner = useProject().may.manageUsers;
  const secrets = keysOf(type).filter(([field]) => isOwner || field === "key_id");
  const keys = useItems("keys")?.filter((key) => key.type === "string" || key.type === "login_password");
  const pasted = bind(form.values.pasted ?? {}, (pasted) => form.set({ pasted }));
  return (
    <>
      <NameInput description="Approvals and notices refer to the channel by it." {...form.text("name")} />
      <Select
        label="Service"
        description={!isOwner && "Only an owner can add a channel that takes clicks and commands."}
        {...form.choice("type", isOwner ? TITLES : WITHOUT_CLICKS)}
        onChange={(next) => form.set({ type: next as Draft["type"], server_url: "", pasted: {}, ...NO_KEYS })}
      />
      {type === "mattermost" && (
        <TextInput label="Server URL" placeholder="https://chat.example.com" required {...form.text("server_url")} />
      )}
      <TextInput required {...SERVICES[type].target} {...form.text("target")} />
      {secrets.map(([field, { label, description }]) => (
        <Input.Wrapper
          key={field}
          label={label}
          labelElement="div"
          description={description}
          required={field === "key_id"}
        >
          <SimpleGrid cols={{ base: 1, xs: form.values[field] ? 1 : 2 }} spacing="xs" mt={5}>
            {!form.values[field] && (
              <SecretInput
                aria-label={label}
                placeholder="Paste it"
                required={field === "key_id"}
                {...pasted.text(field)}
              />
            )}
            <IdSelect
              aria-label={`${label}, a stored key`}
              placeholder="Or choose a key"
              items={keys}
              {...form.id(field)}
            />
          </SimpleGrid>
        </Input.Wrapper>
      ))}
      {(type === "slack" || type === "telegram") && (
        <Section title="Relay" summary={form.values.server_url}>
          <TextInput
            label="API URL"
            description={`Only if Signalbox does not reach ${TITLES[type]} directly.`}
            {...form.text("server_url")}
          />
        </Section>
      )}
    </>
  );
}
