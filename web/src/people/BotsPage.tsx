import { Code, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { changesOf } from "../api/changes";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { MultiSelect } from "../common/Select";
import { Ago } from "../common/time";
import type { Form } from "../resources/kit/bind";
import { NameInput } from "../resources/kit/fields";
import { ResourcePage } from "../resources/kit/ResourcePage";
import { ShownOnce } from "./ShownOnce";
import { useDeciders } from "./useMembers";

type Bot = Schemas["ShownBot"];
type Draft = Schemas["Bot"];

export default function BotsPage() {
  const { id, params, may } = useProject();
  const [created, setCreated] = useState<Schemas["NewBot"]>();
  const bots = useQuery({
    queryKey: ["project", id, "bots"],
    queryFn: () => ask(api.GET("/api/project/{project_id}/bots", { params })),
  });
  const of = (bot: Bot) => ({ path: { project_id: id, bot_id: bot.id } });
  return (
    <ResourcePage<Bot, Draft>
      title="Bots"
      noun="bot"
      about="A bot passes people's decisions on as signed Temporal signals, under their own roles and each approval's policy."
      query={bots}
      mayChange={may.manageUsers}
      whoMayAdd="An owner"
      viewable={false}
      columns={[
        ["Name", (bot) => <b>{bot.name}</b>],
        ["Speaks for", (bot) => bot.users.join(", ") || "Nobody"],
        ["Registered", (bot) => <Ago time={bot.created} />],
        ["Last decision", (bot) => (bot.used ? <Ago time={bot.used} /> : "None yet")],
      ]}
      draft={(bot) => ({ name: bot?.name ?? "", users: bot?.users ?? [] })}
      size="md"
      Fields={Fields}
      save={(body, bot) =>
        bot
          ? ask(api.PUT("/api/project/{project_id}/bots/{bot_id}", { params: of(bot), body: changesOf(body, bot) }))
          : ask(api.POST("/api/project/{project_id}/bots", { params, body })).then(setCreated)
      }
      removal={{ verb: "Revoke", effect: "Its signals are refused from now on. The decisions it passed on stand." }}
      remove={(bot) => ask(api.DELETE("/api/project/{project_id}/bots/{bot_id}", { params: of(bot) }))}
    >
      {created && bots.data?.some((bot) => bot.id === created.id) && (
        <Stack gap="xs" mt="md">
          <ShownOnce key={created.id} noun="secret" value={created.secret} onClose={() => setCreated(undefined)} />
          <Text size="sm" c="dimmed">
            <b>{created.name}</b> reads a run's nonces with the query <Code>pending_approvals</Code> and sends the
            signal <Code>approval</Code>. Its signature is the HMAC-SHA256 of nonce, status, user and comment, one on
            each line.
          </Text>
        </Stack>
      )}
    </ResourcePage>
  );
}

function Fields({ form }: { form: Form<Draft> }) {
  return (
    <>
      <NameInput description="The bot sends it with each signal." {...form.text("name")} />
      <MultiSelect
        label="Speaks for"
        description="Whoever holds the bot's secret can decide in these people's names."
        required
        searchable
        data={useDeciders(form.values.users)}
        {...form.list("users")}
      />
    </>
  );
}
