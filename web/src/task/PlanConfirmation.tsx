import { Alert, Button, Group, Text } from "@mantine/core";
import { api, ask } from "../api/client";
import { useProject } from "../api/queries";
import { useAction } from "../common/useAction";

export function PlanConfirmation({ taskId, onAnswered }: { taskId: number; onAnswered: () => Promise<unknown> }) {
  const { id, may } = useProject();
  const params = { path: { project_id: id, task_id: taskId } };
  const answer = useAction({
    mutationFn: (verb: "confirm" | "reject") =>
      ask(api.POST(`/api/project/{project_id}/tasks/{task_id}/${verb}`, { params })),
    onSettled: onAnswered,
  });
  return (
    <Alert color="orange" py="xs" flex="none">
      <Group justify="space-between" gap="xs">
        <Text size="sm">The plan is in the log. Nothing is applied until someone confirms it.</Text>
        {may.runTasks && (
          <Group gap="xs">
            <Button size="xs" disabled={answer.isPending} onClick={() => answer.mutate("confirm")}>
              Confirm
            </Button>
            <Button size="xs" variant="default" disabled={answer.isPending} onClick={() => answer.mutate("reject")}>
              Reject
            </Button>
          </Group>
        )}
      </Group>
    </Alert>
  );
}
