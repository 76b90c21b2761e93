import { Button, Group, Text } from "@mantine/core";
import { useEffect, useEffectEvent, useMemo } from "react";
import { Portions } from "../common/ShowMore";
import { Decision } from "./Decision";
import { TimeLeft } from "./NodeSummary";
import { Heading, Notice } from "./Notice";
import { type ApprovalQuestion, type PlanQuestion, type Question, questionsOf } from "./questions";
import { useRunTools } from "./RunContext";
import { NamedRunLink } from "./RunLink";
import classes from "./run.module.css";
import type { Approval } from "./state";
import type { LiveRun } from "./useLiveRun";
import { type Place, usePlaces } from "./usePlaces";

const AT_A_TIME = 20;
/** Once nothing has been open for this long, no click is on its way to a settled row. */
const CLEAR_AFTER_MS = 10_000;

function InSubflow({ question: { subflow } }: { question: Question }) {
  const { project_id } = useRunTools().path;
  return (
    subflow && (
      <>
        in <NamedRunLink projectId={project_id} run={subflow} />{" "}
      </>
    )
  );
}

function outcomeOf(approval?: Approval) {
  const last = approval?.decisions.at(-1);
  const isDecided = last && last.status === approval?.status;
  return isDecided ? { status: last.status, words: `was ${last.status} by ${last.user}` } : undefined;
}

function ApprovalNotice({ question, isOpen, now }: { question: ApprovalQuestion; isOpen: boolean; now?: Approval }) {
  const { path: own, refresh } = useRunTools();
  const { approval, title, path, subflow, manifest, deadline } = question;
  const { status, words } = isOpen
    ? { status: "approval", words: "needs approval" }
    : (outcomeOf(now) ?? { status: "skipped", words: "no longer waits" });
  const heading = (
    <Heading title={title} path={path}>
      <InSubflow question={question} />
      {words}
      {isOpen && deadline && (
        <Text span inherit c="dimmed">
          {" · "}
          <TimeLeft until={deadline} />
        </Text>
      )}
    </Heading>
  );
  return (
    <Notice label={`${isOpen ? "Approval" : "Settled"} ${path}`} status={status} isSettled={!isOpen}>
      <Decision
        projectId={own.project_id}
        workflowId={subflow?.workflow_template_id ?? own.workflow_id}
        runId={approval.workflow_run_id}
        approval={approval}
        manifest={manifest}
        heading={heading}
        isSettled={!isOpen}
        onDecided={refresh}
      />
    </Notice>
  );
}

function PlanNotice({ question, isOpen }: { question: PlanQuestion; isOpen: boolean }) {
  const { openTask } = useRunTools();
  const { title, path, taskId } = question;
  return (
    <Notice
      label={`${isOpen ? "Plan" : "Settled"} ${path}`}
      status={isOpen ? "waiting_confirmation" : "skipped"}
      isSettled={!isOpen}
    >
      <Group justify="space-between" gap="xs">
        <Heading title={title} path={path}>
          <InSubflow question={question} />
          {isOpen ? "waits for its plan to be confirmed" : "no longer waits"}
        </Heading>
        {isOpen && (
          <Button size="xs" onClick={() => openTask(taskId)}>
            Review the plan
          </Button>
        )}
      </Group>
    </Notice>
  );
}

/** The approvals and plans of a run that goes on, and of its subflows. */
export function QuestionNotices({ live }: { live: LiveRun }) {
  const { titleOf } = useRunTools();
  const open = useMemo(() => questionsOf(live, titleOf), [live, titleOf]);
  const { places, clearSettled } = usePlaces(open);
  const settled = places.length - open.size;
  const isIdle = settled > 0 && !open.size;
  const clear = useEffectEvent(clearSettled);
  useEffect(() => {
    if (!isIdle) return;
    const timer = setTimeout(clear, CLEAR_AFTER_MS);
    return () => clearTimeout(timer);
  }, [isIdle]);

  const approvals = new Map(live.approvals.map((approval) => [approval.id, approval]));
  const row = ({ key, item, isOpen }: Place<Question>) =>
    item.kind === "plan" ? (
      <PlanNotice key={key} question={item} isOpen={isOpen} />
    ) : (
      <ApprovalNotice key={key} question={item} isOpen={isOpen} now={approvals.get(item.approval.id)} />
    );
  return (
    <>
      <Portions items={places} plural="approvals" atATime={AT_A_TIME}>
        {(shown) => shown.map(row)}
      </Portions>
      {settled > 0 && !isIdle && (
        <Group justify="space-between" className={classes.noticesFoot}>
          <Text size="xs">
            {open.size} waiting, {settled} settled
          </Text>
          <Button size="compact-xs" variant="default" onClick={clearSettled}>
            Hide the settled
          </Button>
        </Group>
      )}
    </>
  );
}
