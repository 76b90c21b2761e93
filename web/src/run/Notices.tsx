import { Button, Group, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { CSSProperties, ReactNode } from "react";
import { Refusal } from "../api/client";
import { Portions } from "../common/ShowMore";
import { statusLook } from "../common/Status";
import { Decision } from "./Decision";
import { TimeLeft } from "./NodeSummary";
import { useRunTools } from "./RunContext";
import classes from "./run.module.css";
import { type Approval, isUnfinished, keyOfPath, type LiveNode, shownStatus } from "./state";
import type { LiveRun } from "./useLiveRun";

const AT_A_TIME = 20;

function Notice({ label, status, children }: { label: string; status?: string; children: ReactNode }) {
  const { color, Icon } = status ? statusLook(status) : { color: "yellow", Icon: IconAlertTriangle };
  return (
    <section
      aria-label={label}
      className={classes.notice}
      style={{ "--tone": `var(--mantine-color-${color}-6)` } as CSSProperties}
    >
      <Icon size={20} color={`var(--mantine-color-${color}-text)`} aria-hidden />
      <div>{children}</div>
    </section>
  );
}

function Heading({ node, path, children }: { node: LiveNode; path: string; children: ReactNode }) {
  const { titleOf } = useRunTools();
  return (
    <Text size="sm">
      <b>{titleOf(node)}</b> {children}
      {path !== node.key && <span className={classes.path}> {path}</span>}
    </Text>
  );
}

function PendingApproval({ live, node, approval }: { live: LiveRun; node: LiveNode; approval: Approval }) {
  const { path, refresh } = useRunTools();
  const timeout = node.node.approval_timeout;
  const heading = (
    <Heading node={node} path={approval.path}>
      needs approval
      {timeout && (
        <Text span inherit c="dimmed">
          {" · "}
          <TimeLeft until={Date.parse(approval.created) + timeout * 1000} />
        </Text>
      )}
    </Heading>
  );
  return (
    <Notice label={`Approval ${approval.path}`} status="approval">
      <Decision
        projectId={path.project_id}
        workflowId={path.workflow_id}
        runId={path.run_id}
        approval={approval}
        manifest={live.manifest}
        heading={heading}
        onDecided={refresh}
      />
    </Notice>
  );
}

function Failure({ live: { run, nodes } }: { live: LiveRun }) {
  const { select, selected } = useRunTools();
  if (!run.error) return null;
  const { path, message } = run.error;
  const node = nodes.find(({ key }) => key === keyOfPath(path));
  return (
    <Notice label="First failure" status="failed">
      <Group justify="space-between" wrap="nowrap">
        <div>
          {node && (
            <Heading node={node} path={path}>
              failed
            </Heading>
          )}
          <Text size="sm" lineClamp={node ? 2 : undefined}>
            {message}
          </Text>
        </div>
        {node && selected.node !== node.key && (
          <Button size="xs" variant="default" flex="none" onClick={() => select({ node: node.key, path })}>
            Show
          </Button>
        )}
      </Group>
    </Notice>
  );
}

/** Whatever needs a person, above the graph, so that nobody has to look for it. */
export function Notices({ live, refusal }: { live: LiveRun; refusal: Error | null }) {
  const { openTask } = useRunTools();
  const open = live.nodes.filter(isUnfinished);
  const byId = new Map(open.map((node) => [node.id, node]));
  const approvals = live.approvals.flatMap((approval) => {
    const node = byId.get(approval.workflow_node_id);
    return node && approval.status === "pending" ? { node, approval } : [];
  });
  const plans = open.flatMap((node) =>
    node.executions
      .filter(({ status, task_id }) => task_id && status === "waiting")
      .map((execution) => ({ node, ...execution })),
  );
  const unopened = open.filter((node) => node.node.kind === "approval" && shownStatus(node) === "waiting");
  // While the server is away, "Reconnecting" has said it all.
  const refused = refusal instanceof Refusal && refusal.status >= 400 && refusal.status < 500;
  const warning = refused ? refusal.message : live.run.stalled;
  return (
    <div className={classes.notices}>
      {warning && (
        <Notice label="Warning">
          <Text size="sm" role="alert">
            <b>{refused ? "This page is no longer live." : "The run is stalled."}</b> {warning}
          </Text>
        </Notice>
      )}
      <Failure live={live} />
      {plans.map(({ node, path, task_id }) => (
        <Notice key={task_id} label={`Plan ${path}`} status="waiting_confirmation">
          <Group justify="space-between" gap="xs">
            <Heading node={node} path={path}>
              waits for its plan to be confirmed
            </Heading>
            <Button size="xs" onClick={() => openTask(task_id)}>
              Review the plan
            </Button>
          </Group>
        </Notice>
      ))}
      {unopened.map((node) => (
        <Notice key={node.id} label={`Waiting ${node.key}`} status="waiting">
          <Heading node={node} path={node.shown?.path ?? node.key}>
            cannot be decided yet
          </Heading>
          <Text size="sm">{node.why}</Text>
        </Notice>
      ))}
      <Portions items={approvals} plural="approvals" atATime={AT_A_TIME}>
        {(shown) =>
          shown.map(({ node, approval }) => (
            <PendingApproval key={approval.id} live={live} node={node} approval={approval} />
          ))
        }
      </Portions>
    </div>
  );
}
