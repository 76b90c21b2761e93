import { Checkbox, SimpleGrid, TextInput } from "@mantine/core";
import type { Schemas } from "../api/client";
import { Select } from "../common/Select";
import { useItems } from "../resources/collections";
import { choices, type Form } from "../resources/kit/bind";
import { IdSelect, NameInput, Section } from "../resources/kit/fields";
import { Matchers, Values } from "./DeliveryRules";
import { FixedInputs, TargetSelect, TaskOptions } from "./TargetFields";

type Webhook = Schemas["Integration"];

export const AUTHENTICATIONS = {
  token: "Token",
  hmac: "HMAC signature",
  github: "GitHub signature",
  bitbucket: "Bitbucket signature",
  basic: "Login and password",
  none: "No authentication",
};

export function WebhookFields({ form }: { form: Form<Webhook> }) {
  const target = { aim: form.values, onChange: form.set };
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <NameInput {...form.text("name")} />
        <TargetSelect {...target} />
      </SimpleGrid>
      <Authentication form={form} />
      <Matchers form={form} />
      <Values form={form} />
      <TextInput
        label="Ignore repeats of"
        description="A path in the body. While a run is unfinished, a delivery with the same value there starts nothing."
        placeholder="groupKey"
        {...form.text("deduplicate_by")}
      />
      <Checkbox label="The project's shared addresses reach it too" {...form.flag("searchable")} />
      <div>
        <Section title="Fixed inputs" summary="For what a delivery does not bring">
          <FixedInputs {...target} optional />
        </Section>
        <TaskOptions {...target} />
      </div>
    </>
  );
}

function Authentication({ form }: { form: Form<Webhook> }) {
  const method = form.values.auth_method;
  const keys = useItems("keys")?.filter(({ type }) => type === "login_password" || type === "string");
  return (
    <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
      <Select
        label="Authentication"
        data={choices(AUTHENTICATIONS)}
        value={method || "none"}
        onChange={(value) =>
          form.set(
            value === "none" ? { auth_method: "", auth_secret_id: null } : { auth_method: value as typeof method },
          )
        }
      />
      {method && (
        <IdSelect
          label="Secret"
          required
          items={keys}
          nothingFoundMessage="Add a secret text under Keys first"
          {...form.id("auth_secret_id")}
        />
      )}
      {(method === "token" || method === "hmac") && (
        <TextInput
          label="Header"
          required={method === "hmac"}
          placeholder={method === "hmac" ? "X-Signature" : "Authorization"}
          {...form.text("auth_header")}
        />
      )}
    </SimpleGrid>
  );
}
