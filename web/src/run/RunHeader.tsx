import { Anchor, Button, Group, Text, Title } from "@mantine/core";
import { IconExternalLink } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, ask } from "../api/client";
import { Reconnecting } from "../common/Reconnecting";
import { Status } from "../common/Status";
import { Ago, Duration } from "../common/time";
import { stoppedBy } from "../task/people";
import { StopButtons } from "../task/StopButtons";
import { runStatus } from "../workflows/runStatus";
import { RerunButton } from "./RerunButton";
import { useRunTools } from "./RunContext";
import { RunLink } from "./RunLink";
import classes from "./run.module.css";
import { Starter } from "./Starter";
import type { LiveRun } from "./useLiveRun";

interface Props {
  live: LiveRun;
  reconnecting: boolean;
  children: ReactNode;
}

export function RunHeader({ live, reconnecting, children }: Props) {
  const { run, name } = live;
  const { path, mayRun, refresh, select, selected } = useRunTools();
  const status = runStatus(run);
  const stops = stoppedBy(run.stops);
  const stop = (force: boolean) =>
    ask(
      api.POST("/api/project/{project_id}/workflows/{workflow_id}/runs/{run_id}/stop", {
        params: { path },
        body: { force },
      }),
    ).then(refresh);

  return (
    <div className={classes.header}>
      <div>
        <Group gap="xs" style={{ rowGap: 2 }} mb={2}>
          <Title order={1} size="h4">
            <Anchor
              component={Link}
              to={`/project/${path.project_id}/workflows/${path.workflow_id}/runs`}
              inherit
              c="inherit"
              title="All runs of this workflow"
            >
              {name}
            </Anchor>{" "}
            <Text span inherit c="dimmed" fw={400}>
              #{run.id}
            </Text>
          </Title>
          <Group role="status" aria-label="Status of the run">
            <Status status={status} />
          </Group>
          {reconnecting && <Reconnecting />}
        </Group>
        <Text size="xs" c="dimmed">
          {run.version && `${run.version} · `}
          Started <Ago time={run.start} /> by <Starter live={live} /> · <Duration start={run.start} end={run.end} />
          {run.rerun_of_run_id && (
            <>
              {" "}
              · Rerun of <RunLink id={run.rerun_of_run_id} />
            </>
          )}
          {stops && ` · ${stops}`}
          {live.rerunIds.map((id, index) => (
            <span key={id}>
              {index ? ", " : " · Run again as "}
              <RunLink id={id} />
            </span>
          ))}
        </Text>
      </div>
      <Group gap="xs">
        {children}
        <Button
          size="xs"
          variant="default"
          aria-pressed={selected.about}
          onClick={() => select({ about: !selected.about })}
        >
          Details
        </Button>
        {run.temporal_url && (
          <Button
            component="a"
            href={run.temporal_url}
            target="_blank"
            rel="noreferrer"
            size="xs"
            variant="default"
            rightSection={<IconExternalLink size={14} aria-hidden />}
          >
            Temporal
          </Button>
        )}
        <RerunButton live={live} />
        {mayRun && !run.end && <StopButtons what="run" stopping={status === "stopping"} stop={stop} />}
      </Group>
    </div>
  );
}
