import { Button, Stack, Text, TextInput } from "@mantine/core";
import { IconDownload, IconTrash } from "@tabler/icons-react";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { BASE } from "../api/base";
import { changesOf } from "../api/changes";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { NumberField } from "../common/NumberField";
import { Loaded, Page } from "../common/Page";
import { useForm } from "../resources/kit/bind";
import { FormDialog } from "../resources/kit/FormDialog";
import { useEdit } from "../resources/kit/useEdit";
import { Doctor } from "./Doctor";
import { FormPanel, Panel } from "./Panel";

type Project = Schemas["ShownProject"];

function useSettings() {
  const { id, params } = useProject();
  return useQuery({
    queryKey: ["project", id, "settings"],
    queryFn: () => ask(api.GET("/api/project/{project_id}", { params })),
  });
}

export default function SettingsPage() {
  const { may } = useProject();
  return (
    <Page title="Settings">
      <Loaded query={useSettings()}>
        {(project) => (
          <Stack key={project.id}>
            {may.updateProject ? <General project={project} /> : <Summary project={project} />}
            {may.runTasks && <Doctor />}
            {may.manageResources && <Backup project={project} />}
            {may.updateProject && <Deletion project={project} />}
          </Stack>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ project }: { project: Project }) {
  return (
    <Panel title="Project" about="Only an owner can change these.">
      <Text fw={500}>{project.name}</Text>
      <Text size="sm">Tasks at once: {project.max_parallel_tasks || "no limit"}</Text>
    </Panel>
  );
}

function General({ project }: { project: Project }) {
  const { params } = useProject();
  const { refetch } = useSettings();
  const { form, edited, submit, catchUp } = useEdit({
    item: project,
    draft: ({ name, max_parallel_tasks }) => ({ name, limit: max_parallel_tasks || null }),
    save({ name, limit }, read) {
      const body = { id: project.id, ...changesOf({ name, max_parallel_tasks: limit ?? 0 }, read) };
      return ask(api.PUT("/api/project/{project_id}", { params, body }));
    },
    reload: async () => (await refetch()).data,
  });
  return (
    <FormPanel
      title="Project"
      about="Its name, and how much it may run at the same time."
      action="Save"
      done="The project is saved."
      edited={edited}
      save={() => submit().then(catchUp)}
    >
      <TextInput label="Name" required {...form.text("name")} />
      <NumberField
        label="Tasks at once"
        description="Any more wait in the queue."
        placeholder="No limit"
        {...form.count("limit")}
      />
    </FormPanel>
  );
}

function Backup({ project }: { project: Project }) {
  return (
    <Panel
      title="Backup"
      about="Workflows, templates and other resources as JSON. It holds no secret, member, task or run."
    >
      <Button
        component="a"
        href={`${BASE}/api/project/${project.id}/backup`}
        download={`${project.name}.backup.json`}
        variant="default"
        leftSection={<IconDownload size={16} aria-hidden />}
      >
        Download a backup
      </Button>
    </Panel>
  );
}

function Deletion({ project }: { project: Project }) {
  const [asking, setAsking] = useState(false);
  return (
    <Panel title="Delete" about="Deletes the project with its workflows, secrets, runs and logs.">
      <Button
        color="red"
        variant="light"
        leftSection={<IconTrash size={16} aria-hidden />}
        onClick={() => setAsking(true)}
      >
        Delete this project
      </Button>
      {asking && <DeleteDialog project={project} onClose={() => setAsking(false)} />}
    </Panel>
  );
}

function DeleteDialog({ project, onClose }: { project: Project; onClose: () => void }) {
  const { params } = useProject();
  const client = useQueryClient();
  const navigate = useNavigate();
  const form = useForm({ name: "" });

  async function remove() {
    if (form.values.name.trim() !== project.name.trim()) throw new Error("That is not the name of this project.");
    await ask(api.DELETE("/api/project/{project_id}", { params }));
    // Nothing may ask about the project again, nor lead back to it.
    await client.refetchQueries({ queryKey: ["projects"] });
    await navigate("/", { flushSync: true });
    client.removeQueries({ queryKey: ["project", project.id] });
  }

  return (
    <FormDialog title="Delete this project?" action="Delete" danger save={remove} onClose={onClose}>
      <Text size="sm">
        Everything in <b>{project.name}</b> is deleted. This cannot be undone.
      </Text>
      <TextInput label="Type its name to confirm" required data-autofocus {...form.text("name")} />
    </FormDialog>
  );
}
