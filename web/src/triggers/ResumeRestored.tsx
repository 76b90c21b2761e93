import { Alert, Button, List, Stack } from "@mantine/core";
import { IconPlayerPause } from "@tabler/icons-react";
import { useQueryClient } from "@tanstack/react-query";
import { api, ask } from "../api/client";
import { useProject } from "../api/queries";
import { useAction } from "../common/useAction";
import { useItems } from "../resources/collections";

const counted = (count: number) => (count === 1 ? "1 schedule or webhook" : `${count} schedules and webhooks`);

/** Offers to resume what a restore paused, and then says how that went. */
export function ResumeRestored(props: { projectId: number; paused: number; mayResume: boolean }) {
  const client = useQueryClient();
  const params = { path: { project_id: props.projectId } };
  const resume = useAction({
    mutationFn: () => ask(api.POST("/api/project/{project_id}/triggers/resume", { params })),
    onSuccess: () => client.invalidateQueries(),
  });
  if (resume.data) {
    const { resumed, not_resumed } = resume.data;
    return (
      <Alert role="status" color={not_resumed.length ? "yellow" : "green"} title={`Resumed ${counted(resumed)}`}>
        {not_resumed.length > 0 && (
          <List size="sm" spacing={4} listStyleType="disc">
            {[...new Set(not_resumed)].map((sentence) => (
              <List.Item key={sentence}>{sentence}</List.Item>
            ))}
          </List>
        )}
      </Alert>
    );
  }
  if (!props.paused) return null;
  return (
    <Alert role="status" title={`The restore paused ${counted(props.paused)}`} icon={<IconPlayerPause aria-hidden />}>
      <Stack gap="xs" align="flex-start">
        Stop the originals and set the secrets first, so that no job starts twice or fails.
        {props.mayResume && (
          <Button size="xs" loading={resume.isPending} onClick={() => resume.mutate()}>
            Resume schedules and webhooks
          </Button>
        )}
      </Stack>
    </Alert>
  );
}

/** For the project that is open. */
export function ResumeInProject() {
  const { id, may } = useProject();
  const triggers = [...(useItems("schedules") ?? []), ...(useItems("integrations") ?? [])];
  const paused = triggers.filter((trigger) => trigger.paused_by_restore).length;
  return <ResumeRestored projectId={id} paused={paused} mayResume={may.manageResources} />;
}
