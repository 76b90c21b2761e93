import { Anchor, Badge, Button, Group, Paper, Text } from "@mantine/core";
import { IconArrowRight } from "@tabler/icons-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { Status } from "../common/Status";
import { Ago } from "../common/time";
import { TaskDialog } from "../task/TaskDialog";
import { pollEvery } from "../workflows/polling";
import { useCollection, useItems } from "./collections";
import { ResourcePage } from "./kit/ResourcePage";
import { appOf } from "./templates/apps";
import { StartTask } from "./templates/StartTask";
import { useTemplateEditing } from "./templates/TemplateFields";
import { useViewFilter } from "./templates/useViewFilter";
import { useOpenTask } from "./useOpenTask";

export default function TemplatesPage() {
  const { may } = useProject();
  const { query, remove } = useCollection("templates", (all) => pollEvery(all.map((one) => one.last_task)));
  const task = useOpenTask();
  const filter = useViewFilter();
  return (
    <ResourcePage
      {...useTemplateEditing(filter.viewId)}
      title="Templates"
      about="A template is one job: a script, a playbook or a Terraform directory. Run it by itself, or as a step of a workflow."
      query={query}
      remove={remove}
      filter={filter}
      columns={[
        ["Name", (template) => <Name template={template} />],
        ["App", (template) => appOf(template).label],
        [
          "Last task",
          ({ last_task }) =>
            last_task ? (
              <Group gap="xs" wrap="nowrap">
                <Status status={last_task.status} />
                <Anchor component={Link} to={task.link(last_task.id)} size="sm">
                  #{last_task.id}
                </Anchor>
                <Text size="sm" c="dimmed">
                  <Ago time={last_task.created} />
                </Text>
              </Group>
            ) : (
              <Text size="sm" c="dimmed">
                Never run
              </Text>
            ),
        ],
      ]}
      rowAction={(template) => <StartTask template={template} onStarted={task.open} variant="light" size="xs" mr={4} />}
    >
      {may.manageResources && Boolean(query.data?.length) && <NextStep />}
      <TaskDialog taskId={task.taskId} onClose={task.close} />
    </ResourcePage>
  );
}

function Name({ template }: { template: Schemas["ShownTemplate"] }) {
  const { url } = useProject();
  return (
    <>
      <Group gap="xs">
        <Anchor component={Link} to={`${url}/templates/${template.id}`} size="sm" fw={500}>
          {template.name}
        </Anchor>
        {template.workflow_only && (
          <Badge variant="default" size="sm" tt="none" fw={500}>
            Only in workflows
          </Badge>
        )}
      </Group>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {template.description || template.playbook}
      </Text>
    </>
  );
}

function NextStep() {
  const { url } = useProject();
  if (useItems("workflows")?.length !== 0) return null;
  return (
    <Paper withBorder p="md" mt="md">
      <Group justify="space-between">
        <div>
          <Text fw={500}>Next, put your templates in a workflow</Text>
          <Text size="sm" c="dimmed">
            Chain them, pass outputs along, and add approvals between the steps.
          </Text>
        </div>
        <Button
          component={Link}
          to={`${url}/workflows/new`}
          variant="light"
          rightSection={<IconArrowRight size={16} aria-hidden />}
        >
          Draw a workflow
        </Button>
      </Group>
    </Paper>
  );
}
