import { Alert, Button, FileInput, Group, List, Stack, Text, TextInput } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconInfoCircle } from "@tabler/icons-react";
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, ask, type Schemas } from "../api/client";
import { ErrorMessage } from "../common/Page";
import { Select } from "../common/Select";
import { useAction } from "../common/useAction";
import { ResumeRestored } from "../triggers/ResumeRestored";

function Restored({ project }: { project: Schemas["RestoredProject"] }) {
  return (
    <Stack style={{ overflowWrap: "anywhere" }}>
      <Text size="sm">
        <b>{project.name}</b> is restored.
      </Text>
      {project.not_restored.length > 0 && (
        <Alert color="yellow" title="Not carried over" icon={<IconInfoCircle aria-hidden />}>
          <List size="sm" spacing={4} listStyleType="disc">
            {[...new Set(project.not_restored)].map((sentence) => (
              <List.Item key={sentence}>{sentence}</List.Item>
            ))}
          </List>
        </Alert>
      )}
      <ResumeRestored projectId={project.id} paused={project.paused} mayResume />
      <Group justify="flex-end">
        <Button component={Link} to={`/project/${project.id}/workflows`} onClick={() => modals.closeAll()}>
          Open the project
        </Button>
      </Group>
    </Stack>
  );
}

export function RestoreProject() {
  const [file, setFile] = useState<File | null>(null);
  const [name, setName] = useState("");
  const [timezone, setTimezone] = useState<string | null>(null);
  const params = { query: { name: name.trim() || undefined, timezone: timezone ?? undefined } };
  const queryClient = useQueryClient();
  const restore = useAction({
    meta: { inline: true },
    // The file goes as it is: parsing it here would round large numbers, and the server names what is wrong with it.
    mutationFn: () =>
      ask(api.POST("/api/projects/restore", { params, body: file as never, bodySerializer: () => file })),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ["projects"] }),
  });
  if (restore.data) return <Restored project={restore.data} />;
  return (
    <Stack
      component="form"
      onSubmit={(event) => {
        event.preventDefault();
        restore.mutate();
      }}
    >
      <FileInput
        label="Backup file"
        description="From Signalbox or Semaphore. It becomes a new project."
        placeholder="Choose a JSON file"
        accept=".json,.backup,application/json"
        value={file}
        onChange={setFile}
      />
      <TextInput
        label="Name"
        placeholder="As in the backup"
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <Select
        label="Time zone"
        description="For schedules from Semaphore: the zone in which that server runs them."
        placeholder="UTC"
        searchable
        clearable
        clearButtonProps={{ "aria-label": "Clear the time zone" }}
        data={[...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])]}
        value={timezone}
        onChange={setTimezone}
      />
      <ErrorMessage error={restore.error} />
      <Group justify="flex-end" gap="xs">
        <Button variant="default" onClick={() => modals.closeAll()}>
          Cancel
        </Button>
        <Button type="submit" disabled={!file} loading={restore.isPending}>
          Restore
        </Button>
      </Group>
    </Stack>
  );
}
