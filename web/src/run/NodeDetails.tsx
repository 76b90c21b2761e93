import { Alert, Button, Group, Stack, Text } from "@mantine/core";
import { IconSitemap, IconTerminal2 } from "@tabler/icons-react";
import { useMemo } from "react";
import { Link } from "react-router";
import { useNodeTypes } from "../api/queries";
import { Select } from "../common/Select";
import { Status, statusLook } from "../common/Status";
import { Duration } from "../common/time";
import { LogTail } from "../task/LogTail";
import { stoppedBy } from "../task/people";
import { Facts, localTime, Section, Value, ValuesSection } from "../task/Values";
import { ApprovalMessage } from "./ApprovalMessage";
import { TimeLeft } from "./NodeSummary";
import { useRunTools } from "./RunContext";
import { RunLink } from "./RunLink";
import {
  type Approval,
  type Execution,
  executionAt,
  executionStatus,
  type LiveNode,
  labeller,
  shownStatus,
} from "./state";

const REASONS = {
  error: "It ran into an error",
  rejected: "It was rejected",
  timeout: "It timed out",
  lost: "It was lost in a crash",
};

function ExecutionPicker({ node, execution }: { node: LiveNode; execution: Execution }) {
  const { select } = useRunTools();
  const options = useMemo(() => {
    const labelOf = labeller(node);
    return node.executions.map((each, index) => ({
      value: String(index),
      label: `${labelOf(each) || each.path} · ${statusLook(executionStatus(each)).label}`,
    }));
  }, [node]);
  return (
    <Select
      label="Pass or attempt"
      data={options}
      value={String(node.executions.indexOf(execution))}
      searchable={options.length > 10}
      comboboxProps={{ keepMounted: false }}
      onChange={(index) => {
        const { path, attempt } = node.executions[Number(index)] ?? execution;
        select({ node: node.key, path, attempt });
      }}
    />
  );
}

function Decisions({ approval }: { approval: Approval }) {
  return (
    <>
      <Section title="Message">
        <ApprovalMessage message={approval.message} />
      </Section>
      {approval.decisions.length > 0 && (
        <Section title="Decisions">
          {approval.decisions.map((decision) => (
            <Stack key={`${decision.user} ${decision.status}`} gap={2} py={4}>
              <Group gap="xs">
                <Status status={decision.status} />
                <Text size="sm">{decision.user}</Text>
                <Text size="xs" c="dimmed">
                  {localTime(decision.time)} · {decision.channel}
                </Text>
              </Group>
              {decision.comment && <ApprovalMessage message={decision.comment} />}
            </Stack>
          ))}
        </Section>
      )}
    </>
  );
}

function Result({ execution: { task_id, status, result } }: { execution: Execution }) {
  if (!task_id) return <ValuesSection title="Result" value={result} />;
  if (status === "success") return <ValuesSection title="Outputs" value={result} />;
  const tail = (result as { log_tail?: string } | undefined)?.log_tail;
  return (
    tail && (
      <Section title="End of the log">
        <LogTail text={tail} />
      </Section>
    )
  );
}

export function NodeDetails({ node, approvals }: { node: LiveNode; approvals: Approval[] }) {
  const { selected, openTask, path } = useRunTools();
  const { kind, config } = node.node;
  const kindTitle = useNodeTypes().data?.find((type) => type.kind === kind)?.title ?? kind;
  const execution = executionAt(node, selected);
  const current = !execution || execution === node.shown;
  const { reason, error } = current ? node : execution;
  const approval = approvals.findLast((each) => each.path === execution?.path);
  const stops = current && stoppedBy(node.task?.stops);
  const resumeAt = current && node.status === "waiting" && node.delay?.resume_at;

  return (
    <Stack>
      <Group gap="xs">
        <Status status={current ? shownStatus(node) : executionStatus(execution)} />
        <Text size="sm" c="dimmed">
          {kindTitle}
        </Text>
      </Group>
      {execution && node.executions.length > 1 && <ExecutionPicker node={node} execution={execution} />}
      {current && node.why && <Text size="sm">{node.why}</Text>}
      {stops && <Text size="sm">{stops}.</Text>}
      {execution?.kept_from_run_id && (
        <Text size="sm">
          It did not run again. This is kept from <RunLink id={execution.kept_from_run_id} />.
        </Text>
      )}
      {node.status === "pending" && <Text size="sm">The run has not reached it yet.</Text>}
      {error && (
        <Alert color="red" p="sm" title={reason && reason !== "failed" && REASONS[reason]}>
          {error}
          {node.node.allow_failure && <div>Its failure does not fail the run.</div>}
        </Alert>
      )}
      {execution?.task_id && (
        <Button
          variant="default"
          leftSection={<IconTerminal2 size={16} aria-hidden />}
          onClick={() => openTask(execution.task_id)}
        >
          Open the log of task #{execution.task_id}
        </Button>
      )}
      {execution?.child_run_id && typeof config?.workflow_id === "number" && (
        <Button
          component={Link}
          to={`/project/${path.project_id}/workflows/${config.workflow_id}/runs/${execution.child_run_id}`}
          variant="default"
          leftSection={<IconSitemap size={16} aria-hidden />}
        >
          Open run #{execution.child_run_id}
        </Button>
      )}
      {approval ? <Decisions approval={approval} /> : execution && <Result execution={execution} />}
      <Facts
        label="Times"
        rows={[
          ["Path", <Value key="path" value={execution?.path ?? node.key} />],
          ["Started", localTime(execution?.start)],
          [
            "Duration",
            execution && (
              <Duration key={`${execution.path} ${execution.attempt}`} start={execution.start} end={execution.end} />
            ),
          ],
          ["Timer", resumeAt && <TimeLeft key="left" until={Date.parse(resumeAt)} />],
        ]}
      />
      <ValuesSection title="Configuration" value={execution?.config ?? config} />
    </Stack>
  );
}
