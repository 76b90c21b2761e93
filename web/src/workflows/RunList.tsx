import { Anchor, Group, Paper, Text } from "@mantine/core";
import { Link } from "react-router";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { Empty, Loaded } from "../common/Page";
import { ShowMore } from "../common/ShowMore";
import { Status, statusLook } from "../common/Status";
import { Ago, Duration } from "../common/time";
import { useNewestFirst } from "../common/useNewestFirst";
import { stoppedBy } from "../task/people";
import { origin } from "../triggers/origin";
import { pollEvery } from "./polling";
import classes from "./rows.module.css";
import { runStatus } from "./runStatus";
import { runUrl } from "./runUrl";

type Run = Schemas["Run"];

const TRIGGERS: Record<string, string> = {
  web: "",
  api: " through the API",
  subflow: " as a subflow",
  slack: " from Slack",
  mattermost: " from Mattermost",
  telegram: " from Telegram",
};

/** A run that waits for a plan or for a subflow's approval has the status `running`, and belongs with those that wait. */
const FILTERS: Record<string, { status?: Run["status"]; waiting?: boolean }> = {
  approval: { waiting: true },
  running: { status: "running", waiting: false },
};

function RunRow({ run }: { run: Run }) {
  const stops = stoppedBy(run.stops);
  return (
    <li className={classes.row}>
      <div>
        <Anchor component={Link} to={runUrl(run)} fw={600} size="sm">
          Run #{run.id}
          {run.version && ` · ${run.version}`}
        </Anchor>
        <Text size="sm" c="dimmed">
          Started <Ago time={run.start} />
          {run.username && ` by ${run.username}`}
          {run.trigger_name ? ` by ${origin(run)}` : (TRIGGERS[run.trigger] ?? ` (${run.trigger})`)}
          {run.rerun_of_run_id && ` · Rerun of #${run.rerun_of_run_id}`}
          {stops && ` · ${stops}`}
        </Text>
        {run.error && (
          <Text size="sm" c="red" lineClamp={2}>
            {run.error.path && `${run.error.path}: `}
            {run.error.message}
          </Text>
        )}
      </div>
      <Group>
        <Status status={runStatus(run)} />
      </Group>
      <Text size="sm" c="dimmed" ta="right" w={72}>
        <Duration start={run.start} end={run.end} />
      </Text>
    </li>
  );
}

export function RunList({ workflowId, status }: { workflowId: number; status?: Run["status"] }) {
  const { id, may } = useProject();
  const path = { project_id: id, workflow_id: workflowId };
  const runs = useNewestFirst<Run>(
    ["project", id, "workflows", workflowId, "history", status],
    (page) =>
      ask(
        api.GET("/api/project/{project_id}/workflows/{workflow_id}/runs", {
          params: { path, query: { ...page, ...(FILTERS[status ?? ""] ?? { status }) } },
        }),
      ),
    pollEvery,
  );
  const empty = status ? (
    <Empty title={`No run has the status “${statusLook(status).label}”`}>Choose “All runs” to see the others.</Empty>
  ) : (
    <Empty title="No runs yet">{may.runTasks ? "Press Run to start the first one." : "Nobody has started it."}</Empty>
  );
  return (
    <Loaded query={runs}>
      {(found) =>
        found.length ? (
          <>
            <Paper component="ul" withBorder className={classes.list} aria-label="Runs">
              {found.map((run) => (
                <RunRow key={run.id} run={run} />
              ))}
            </Paper>
            {runs.hasNextPage && (
              <ShowMore onClick={() => runs.fetchNextPage()} loading={runs.isFetchingNextPage}>
                Show older runs
              </ShowMore>
            )}
          </>
        ) : (
          empty
        )
      }
    </Loaded>
  );
}
