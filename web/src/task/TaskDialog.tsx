import { Alert, FocusTrap, Group, Modal, Tabs, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, ask } from "../api/client";
import { useProject } from "../api/queries";
import { Loaded } from "../common/Page";
import { Status } from "../common/Status";
import { Duration } from "../common/time";
import { usePhone } from "../common/usePhone";
import { artifactsOf } from "./artifacts";
import { PlanConfirmation } from "./PlanConfirmation";
import { stoppedBy } from "./people";
import { StopButtons } from "./StopButtons";
import { TaskFacts } from "./TaskFacts";
import { TaskLog } from "./TaskLog";
import { TaskOutputs } from "./TaskOutputs";
import classes from "./task.module.css";

export function TaskDialog({ taskId, onClose }: { taskId: number | null; onClose: () => void }) {
  return taskId === null ? null : <OpenTask key={taskId} taskId={taskId} onClose={onClose} />;
}

function OpenTask({ taskId, onClose }: { taskId: number; onClose: () => void }) {
  const { id, may } = useProject();
  const params = { path: { project_id: id, task_id: taskId } };
  const query = useQuery({
    queryKey: ["project", id, "task", taskId],
    queryFn: () => ask(api.GET("/api/project/{project_id}/tasks/{task_id}", { params })),
    // The log's stream tells of no status but the last.
    refetchInterval: ({ state }) => (state.data && !state.data.end ? 1000 : false),
  });
  const task = query.data;
  const artifacts = artifactsOf(task);
  const stops = stoppedBy(task?.stops);
  const refresh = () => query.refetch();
  const stop = (force: boolean) =>
    ask(api.POST("/api/project/{project_id}/tasks/{task_id}/stop", { params, body: { force } })).then(refresh);

  return (
    <Modal.Root opened onClose={onClose} size={1120} yOffset="4dvh" fullScreen={usePhone()}>
      <Modal.Overlay />
      <Modal.Content classNames={{ content: classes.dialog }}>
        <FocusTrap.InitialFocus />
        <Modal.Header role="none" pb={4} style={{ alignItems: "start" }}>
          <Group gap="xs" flex={1} miw={0} mr="xs">
            <Modal.Title fw={600} fz="lg" style={{ overflowWrap: "anywhere" }}>
              {task?.tpl_alias ?? "Task"} #{taskId}
            </Modal.Title>
            {task && <Status status={task.status} />}
            {stops && <Text size="sm">{stops}</Text>}
            {task?.start && (
              <Text size="sm" c="dimmed">
                <Duration start={task.start} end={task.end} />
                {task.exit_code ? ` · exit code ${task.exit_code}` : ""}
              </Text>
            )}
            {task && !task.end && may.runTasks && (
              <Group ml="auto">
                <StopButtons what="task" stopping={task.status === "stopping"} stop={stop} />
              </Group>
            )}
          </Group>
          <Modal.CloseButton aria-label="Close the task" />
        </Modal.Header>
        <Modal.Body className={classes.body}>
          <Loaded query={query}>
            {(task) => (
              <>
                {task.why && (
                  <Alert color="yellow" role="status" mb="xs" flex="none">
                    {task.why}
                  </Alert>
                )}
                {task.status === "waiting_confirmation" && <PlanConfirmation taskId={taskId} onAnswered={refresh} />}
                <Tabs
                  defaultValue="log"
                  keepMountedMode="display-none"
                  classNames={{ root: classes.tabs, panel: classes.tab }}
                >
                  <Tabs.List>
                    <Tabs.Tab value="log">Log</Tabs.Tab>
                    <Tabs.Tab value="outputs">Outputs ({Object.keys(artifacts.values).length})</Tabs.Tab>
                    <Tabs.Tab value="details">Details</Tabs.Tab>
                  </Tabs.List>
                  <Tabs.Panel value="log">
                    <TaskLog projectId={id} taskId={taskId} size={task.log_size} onEnd={() => task.end || refresh()} />
                  </Tabs.Panel>
                  <Tabs.Panel value="outputs" tabIndex={0}>
                    <TaskOutputs {...artifacts} />
                  </Tabs.Panel>
                  <Tabs.Panel value="details" tabIndex={0}>
                    <TaskFacts task={task} />
                  </Tabs.Panel>
                </Tabs>
              </>
            )}
          </Loaded>
        </Modal.Body>
      </Modal.Content>
    </Modal.Root>
  );
}
