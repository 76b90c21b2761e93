import type { Schemas } from "../api/client";
import { type Approval, isUnfinished, type LiveNode, shownStatus } from "./state";
import type { LiveRun } from "./useLiveRun";

interface Common {
  title: string;
  path: string;
  /** Where it is, unless that is the page's own run. */
  subflow?: Schemas["RunName"] | null;
}

export interface ApprovalQuestion extends Common {
  kind: "approval";
  approval: Approval;
  manifest?: Schemas["Manifest"] | null;
  deadline?: number;
}

export interface PlanQuestion extends Common {
  kind: "plan";
  taskId: number;
}

/** What waits for a person. */
export type Question = ApprovalQuestion | PlanQuestion;

/** Those of the run and of its subflows, each under a key that it keeps. */
export function questionsOf(live: LiveRun, titleOf: (node: LiveNode) => string): Map<string, Question> {
  const open = new Map(live.nodes.filter(isUnfinished).map((node) => [node.id, node]));
  const found = new Map<string, Question>();
  const addPlan = (plan: Omit<PlanQuestion, "kind">) => found.set(`plan ${plan.taskId}`, { kind: "plan", ...plan });
  const addApproval = (approval: Approval, more: Omit<ApprovalQuestion, "kind" | "approval" | "path">) =>
    found.set(`approval ${approval.id}`, { kind: "approval", approval, path: approval.path, ...more });

  for (const node of open.values()) {
    for (const { status, task_id, path } of node.executions)
      if (task_id && status === "waiting") addPlan({ title: titleOf(node), path, taskId: task_id });
  }
  for (const approval of live.approvals) {
    const node = open.get(approval.workflow_node_id);
    if (!node || approval.status !== "pending") continue;
    const timeout = node.node.approval_timeout;
    const deadline = timeout ? Date.parse(approval.created) + timeout * 1000 : undefined;
    addApproval(approval, { title: titleOf(node), manifest: live.manifest, deadline });
  }
  for (const { id, tpl_alias, run } of live.inSubflows?.plans ?? [])
    addPlan({ title: tpl_alias, path: tpl_alias, taskId: id, subflow: run });
  for (const approval of live.inSubflows?.approvals.toReversed() ?? []) {
    const { title, path, manifest, deadline } = approval;
    const subflow = { ...approval, id: approval.workflow_run_id };
    addApproval(approval, {
      title: title ?? path,
      manifest,
      deadline: Date.parse(deadline ?? "") || undefined,
      subflow,
    });
  }
  return found;
}

/** The approval nodes that wait for a commit, and so have no approval yet. */
export const unopenedApprovals = ({ nodes }: LiveRun) =>
  nodes.filter((node) => node.node.kind === "approval" && shownStatus(node) === "waiting");
