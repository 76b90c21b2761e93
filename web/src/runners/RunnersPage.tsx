import { Badge, Code, Group, Stack, TagsInput, Text } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { useState } from "react";
import { BASE } from "../api/base";
import { changesOf } from "../api/changes";
import { api, ask, type Schemas } from "../api/client";
import { MultiSelect } from "../common/Select";
import { ForAdmins } from "../people/ForAdmins";
import { ShownOnce } from "../people/ShownOnce";
import type { Form } from "../resources/kit/bind";
import { FormDialog } from "../resources/kit/FormDialog";
import { byId, NameInput, nameOf } from "../resources/kit/fields";
import { ResourcePage, RowButton } from "../resources/kit/ResourcePage";
import { useProjects } from "../shell/projects";
import { type Runner, useFleet } from "./fleet";
import { LocalStates } from "./LocalStates";
import { Stations } from "./Stations";

type Draft = Schemas["Registration"];

const of = (runner: Runner) => ({ path: { runner_id: runner.id } });

export default function RunnersPage() {
  return (
    <ForAdmins title="Runners" instead="The doctor, in a project's settings, shows the runners that serve it.">
      <Runners />
    </ForAdmins>
  );
}

function Runners() {
  const projects = useProjects().data;
  const runners = useFleet((fleet) => fleet.runners);
  const [issued, setIssued] = useState<Schemas["RunnerWithToken"]>();
  const [replacing, setReplacing] = useState<Runner>();
  const served = (runner: Runner) => runner.project_ids.flatMap((id) => nameOf(projects, id) ?? []).join(", ");
  return (
    <ResourcePage<Runner, Draft>
      title="Runners"
      noun="runner"
      about="A runner works inside another network and dials out to Signalbox. It takes the tasks of its projects' templates that have one of its tags."
      query={runners}
      mayChange
      columns={[
        ["Name", (runner) => <b>{runner.name}</b>],
        ["Tags", (runner) => <Tags tags={runner.tags} />],
        ["Projects", (runner) => served(runner) || "None"],
        ["In contact", inContact],
      ]}
      rowAction={(runner) => (
        <RowButton verb="Replace the token of" name={runner.name} onClick={() => setReplacing(runner)}>
          <IconKey size={18} aria-hidden />
        </RowButton>
      )}
      draft={(runner) => ({
        name: runner?.name ?? "",
        tags: runner?.tags ?? [],
        project_ids: runner?.project_ids.filter((id) => !projects || nameOf(projects, id)) ?? [],
      })}
      size="md"
      Fields={Fields}
      save={(body, runner) =>
        runner
          ? ask(api.PUT("/api/runners/{runner_id}", { params: of(runner), body: changesOf(body, runner) }))
          : ask(api.POST("/api/runners", { body })).then(setIssued)
      }
      removal={{ verb: "Revoke", effect: "Its token stops working, and its unfinished tasks are stopped." }}
      remove={(runner) => ask(api.DELETE("/api/runners/{runner_id}", { params: of(runner) }))}
    >
      {issued && runners.data?.some((runner) => runner.id === issued.id) && (
        <Stack gap="xs" mt="md">
          <ShownOnce key={issued.token} noun="token" value={issued.token} onClose={() => setIssued(undefined)} />
          <Text size="sm" c="dimmed">
            On the machine of <b>{issued.name}</b>, put it in <Code>SIGNALBOX_RUNNER_TOKEN</Code> and run{" "}
            <Code>signalbox runner --url {location.origin + BASE}</Code>
          </Text>
        </Stack>
      )}
      <Stations />
      <LocalStates />
      {replacing && (
        <FormDialog
          title={`Replace the token of ${replacing.name}?`}
          action="Replace"
          danger
          save={() => ask(api.POST("/api/runners/{runner_id}/token", { params: of(replacing) }))}
          onSaved={setIssued}
          onClose={() => setReplacing(undefined)}
        >
          <Text size="sm">
            The old one stops working. Running tasks go on, and report once the runner is started with the new one.
          </Text>
        </FormDialog>
      )}
    </ResourcePage>
  );
}

function inContact({ stations }: Runner) {
  if (!stations.length) return "Not started yet";
  const reachable = stations.filter((station) => station.reachable).length;
  return stations.length > 1 ? `${reachable} of ${stations.length}` : reachable ? "Yes" : "No";
}

function Tags({ tags }: { tags: string[] }) {
  return (
    <Group gap={4}>
      {tags.map((tag) => (
        <Badge key={tag} variant="default" tt="none" fw={500}>
          {tag}
        </Badge>
      ))}
    </Group>
  );
}

function Fields({ form }: { form: Form<Draft> }) {
  return (
    <>
      <NameInput {...form.text("name")} />
      <TagsInput
        label="Tags"
        description="A template chooses it by one of these, as its runner tag."
        placeholder="Type a tag, then Enter"
        required
        {...form.list("tags")}
      />
      <MultiSelect
        label="Projects"
        description="Whoever manages one of them can run anything on the runner, and reach its network."
        searchable
        data={byId(useProjects().data)}
        value={form.values.project_ids.map(String)}
        onChange={(ids) => form.set({ project_ids: ids.map(Number) })}
      />
    </>
  );
}
