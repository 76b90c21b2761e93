import { Anchor, Group, Text } from "@mantine/core";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { counted } from "../common/counted";
import { Status } from "../common/Status";
import { Ago } from "../common/time";
import { RunButton } from "./RunButton";
import classes from "./rows.module.css";
import { runStatus } from "./runStatus";
import { runUrl } from "./runUrl";
import { WorkflowMenu } from "./WorkflowMenu";

function LastRun({ run }: { run?: Schemas["Run"] | null }) {
  if (!run) {
    return (
      <Text size="sm" c="dimmed">
        Never run
      </Text>
    );
  }
  return (
    <Anchor component={Link} to={runUrl(run)} className={classes.lastRun} c="dimmed" size="sm">
      <Status status={runStatus(run)} flex="none" style={{ cursor: "inherit" }} />
      <Text span inherit truncate>
        {run.version ?? `#${run.id}`} · <Ago time={run.start} />
      </Text>
    </Anchor>
  );
}

export function WorkflowRow({ workflow }: { workflow: Schemas["ShownWorkflow"] }) {
  const { url } = useProject();
  const missing = workflow.missing_node_types;
  const count = workflow.nodes?.filter(({ kind }) => kind !== "note").length ?? 0;
  return (
    <li className={classes.row}>
      <div>
        <Anchor component={Link} to={`${url}/workflows/${workflow.id}/runs`} fw={600}>
          {workflow.name}
        </Anchor>
        <Text size="sm" c={missing ? "red" : "dimmed"} lineClamp={2}>
          {missing
            ? `It cannot start until these node types are installed: ${missing.join(", ")}.`
            : workflow.description || `${counted(count, "node")} · revision ${workflow.revision}`}
        </Text>
      </div>
      <LastRun run={workflow.last_run} />
      <Group gap={6} wrap="nowrap">
        <RunButton workflow={workflow} variant="default" size="xs" disabled={Boolean(missing)} />
        <WorkflowMenu workflow={workflow} />
      </Group>
    </li>
  );
}
