import { Anchor, Button, Text } from "@mantine/core";
import { useState } from "react";
import { Link, useParams } from "react-router";
import { api, ask, type Schemas } from "../api/client";
import { useProject, useUser } from "../api/queries";
import { Empty, Page } from "../common/Page";
import { Select } from "../common/Select";
import { Status, statusLook } from "../common/Status";
import { Ago, Duration } from "../common/time";
import { useNewestFirst } from "../common/useNewestFirst";
import { taskStarter } from "../task/people";
import { TaskDialog } from "../task/TaskDialog";
import { pollEvery } from "../workflows/polling";
import { useItems } from "./collections";
import { DeleteTask } from "./DeleteTask";
import type { Columns } from "./kit/DataTable";
import { PagedTable } from "./kit/PagedTable";
import { EditDialog } from "./kit/ResourcePage";
import { StartTask } from "./templates/StartTask";
import { useTemplateEditing } from "./templates/TemplateFields";
import { useOpenTask } from "./useOpenTask";

type Task = Schemas["Task"];

const STATUSES: Task["status"][] = ["waiting", "running", "waiting_confirmation", "success", "error", "stopped"];

export default function TasksPage() {
  const { templateId } = useParams();
  // The key starts each list with no filter.
  return <Tasks key={templateId} templateId={Number(templateId) || undefined} />;
}

function Tasks({ templateId }: { templateId?: number }) {
  const { id, params, url } = useProject();
  const template = useItems("templates")?.find((template) => template.id === templateId);
  const [status, setStatus] = useState<Task["status"]>();
  const task = useOpenTask();
  const mayDelete = useUser().data?.admin;
  const columns = useColumns(!templateId);
  const tasks = useNewestFirst<Task>(
    ["project", id, "task-list", templateId, status],
    (page) => {
      const query = { ...page, status };
      return ask(
        templateId
          ? api.GET("/api/project/{project_id}/templates/{template_id}/tasks", {
              params: { path: { project_id: id, template_id: templateId }, query },
            })
          : api.GET("/api/project/{project_id}/tasks", { params: { ...params, query } }),
      );
    },
    pollEvery,
  );

  const empty = status ? (
    <Empty title="No task has this status">Choose another status to see more.</Empty>
  ) : (
    <Empty
      title="No tasks yet"
      action={
        !templateId && (
          <Button component={Link} to={`${url}/templates`}>
            Go to templates
          </Button>
        )
      }
    >
      A task is one run of a template, started by hand or by a workflow. Each shows here with its log.
    </Empty>
  );

  return (
    <Page
      title={template?.name ?? "Tasks"}
      actions={
        <>
          <Select
            aria-label="Status"
            w={190}
            data={[
              { value: "any", label: "Any status" },
              ...STATUSES.map((value) => ({ value, label: statusLook(value).label })),
            ]}
            maxDropdownHeight={320}
            value={status ?? "any"}
            onChange={(chosen) => setStatus(STATUSES.find((status) => status === chosen))}
          />
          {template && <TemplateButton template={template} />}
          {template && <StartTask template={template} onStarted={task.open} />}
        </>
      }
    >
      <PagedTable
        query={tasks}
        columns={columns}
        empty={empty}
        actions={mayDelete ? (task) => task.end && <DeleteTask task={task} /> : undefined}
      />
      <TaskDialog taskId={task.taskId} onClose={task.close} />
    </Page>
  );
}

function useColumns(ofManyTemplates: boolean): Columns<Task> {
  const { url } = useProject();
  const { link } = useOpenTask();
  return [
    [
      "Task",
      (task) => (
        <>
          <Anchor component={Link} to={link(task.id)} size="sm" fw={500}>
            {ofManyTemplates ? task.tpl_alias : "Task"} #{task.id}
          </Anchor>
          <Text size="xs" c="dimmed" lineClamp={1}>
            {[task.version, task.message].filter(Boolean).join(" · ")}
          </Text>
        </>
      ),
    ],
    ["Status", (task) => <Status status={task.status} />],
    ["Started by", taskStarter],
    [
      "Workflow",
      ({ workflow_template_id, workflow_run_id }) =>
        workflow_template_id && (
          <Anchor component={Link} to={`${url}/workflows/${workflow_template_id}/runs/${workflow_run_id}`} size="sm">
            Run #{workflow_run_id}
          </Anchor>
        ),
    ],
    ["When", (task) => <Ago time={task.created} />],
    ["Duration", (task) => task.start && <Duration start={task.start} end={task.end} />],
  ];
}

function TemplateButton({ template }: { template: Schemas["ShownTemplate"] }) {
  const editing = useTemplateEditing();
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="default" onClick={() => setOpen(true)}>
        {editing.mayChange ? "Edit" : "View"} template
      </Button>
      {open && <EditDialog {...editing} item={template} onClose={() => setOpen(false)} />}
    </>
  );
}
