import type { Schemas } from "../api/client";

export type Run = Schemas["Run"];
export type Execution = Schemas["Execution"];
export type Approval = Schemas["Ballot"];

/** The data of a `run` event. */
export type RunState = Pick<Run, "status" | "waits_for" | "end" | "error" | "stops" | "stalled">;

/** The data of a `node` event. */
export interface NodeState
  extends Pick<Schemas["RunNode"], "status" | "reason" | "error" | "why" | "approval_status" | "stopping"> {
  node_id: number;
  path?: string;
  attempt?: number;
  task_id?: number;
  task_status?: Schemas["Task"]["status"];
}

/** The data of a node's `execution` events, oldest first, by `executionKey`. */
export type Passes = ReadonlyMap<string, Execution>;

export const executionKey = ({ path, attempt }: Execution) => `${path} ${attempt}`;

function withPasses(known: Execution[], passes: Passes = new Map()): Execution[] {
  const all = new Map(known.map((execution) => [executionKey(execution), execution]));
  for (const [key, pass] of passes) if (!all.get(key)?.end) all.set(key, { ...all.get(key), ...pass });
  return [...all.values()];
}

export interface LiveNode extends Omit<Schemas["RunNode"], "executions"> {
  id: number;
  key: string;
  executions: Execution[];
  /** The execution that stands for the node: the first unfinished one, or else the last. */
  shown?: Execution;
  /** How each pass through the node ended. Of several attempts, only the last counts. */
  passStatuses: string[];
  taskStatus?: Schemas["Task"]["status"];
}

export const isUnfinished = ({ status }: { status: string }) => status === "running" || status === "waiting";

export function liveRun(run: Run, state?: RunState): Run {
  if (!state || run.end) return run;
  // An event leaves out what has no value, and that must clear the older one.
  return {
    ...run,
    status: state.status,
    end: state.end,
    error: state.error,
    waits_for: state.waits_for,
    stops: state.stops,
    stalled: state.stalled,
  };
}

/** Details may be older than the stream, so its state wins, and they only fill in what it lacks. */
export function liveNode(entry: Schemas["RunNode"], state?: NodeState, passes?: Passes): LiveNode {
  const { status, reason, error, why, approval_status, stopping } = state ?? entry;
  const executions = withPasses(entry.executions ?? [], passes).map((execution) => {
    if (execution.end || execution.path !== state?.path || execution.attempt !== state.attempt) return execution;
    // Between two attempts the node waits, but this attempt has failed.
    return {
      ...execution,
      status: reason && status === "waiting" ? "failed" : status,
      reason,
      error,
      stopping,
      task_id: state.task_id,
    };
  });
  const shown = executions.find(isUnfinished) ?? executions.at(-1);
  const byPath = new Map(executions.map((execution) => [execution.path, execution.status]));
  return {
    ...entry,
    status,
    reason,
    error,
    why,
    approval_status,
    stopping: stopping || executions.some((each) => each !== shown && each.stopping),
    executions,
    id: entry.node.id ?? 0,
    key: entry.node.key ?? "",
    shown,
    passStatuses: [...byPath.set(shown?.path ?? "", status).values()],
    taskStatus: state ? state.task_status : entry.task?.status,
  };
}

/** A node that was stopped is still stopping while anything in its branches works. */
export function withStoppingOpeners(nodes: LiveNode[]): LiveNode[] {
  if (!nodes.some(({ status }) => status === "stopped")) return nodes;
  const working = nodes.flatMap(({ executions }) => executions.filter((each) => each.stopping || isUnfinished(each)));
  const openers = new Set(working.flatMap(({ path }) => path.split("/").slice(0, -1)));
  return nodes.map((node) => (node.status === "stopped" && openers.has(node.key) ? { ...node, stopping: true } : node));
}

/** The steps of `finally` branches that failed in their last attempt, and were not allowed to. */
export function failedCleanups(nodes: LiveNode[]): Execution[] {
  return nodes
    .filter(
      ({ node, status, shown }) =>
        !node.allow_failure && /\/finally\[\d+\]\/[^/]+$/.test(shown?.path ?? "") && status !== "waiting",
    )
    .flatMap(({ executions }) => [...new Map(executions.map((each) => [each.path, each])).values()])
    .filter(({ status }) => status === "failed");
}

export const executionStatus = ({ status, stopping }: Execution) => (stopping ? "stopping" : status);

/** The node's status, told more exactly where it waits for a person, or for its processes to end. */
export function shownStatus(node: LiveNode): string {
  if (node.stopping && !isUnfinished(node)) return "stopping";
  if (node.status === "waiting" && node.approval_status) return "approval";
  if (node.status === "failed" && node.reason === "rejected") return "rejected";
  const { taskStatus } = node;
  return isUnfinished(node) && (taskStatus === "waiting_confirmation" || taskStatus === "stopping")
    ? taskStatus
    : node.status;
}

/** In a loop, whether it fired in any pass. */
export function hasFired(edge: Schemas["Edge"], source: LiveNode, destination: LiveNode): boolean {
  if (edge.branch) return destination.status !== "pending" && destination.status !== "skipped";
  const ended = source.passStatuses;
  const condition = edge.condition ?? "on_success";
  return (
    (condition !== "on_failure" && ended.includes("success")) ||
    (condition !== "on_success" && ended.includes("failed"))
  );
}

/** `each/body[3]/deploy` is an execution of `deploy`, `poll#2` a call made by `poll`, and `poll@2` an attempt. */
export function keyOfPath(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1).replace(/[#@].*/, "");
}

/** Without an attempt, the last one at the path. Without a path, the one that stands for the node. */
export function executionAt(node: LiveNode, { path, attempt }: Partial<Execution>): Execution | undefined {
  return (
    node.executions.findLast((each) => each.path === path && each.attempt === (attempt ?? each.attempt)) ?? node.shown
  );
}

/** Tells an execution from the node's others, as in "Pass 4, attempt 2". Empty if there is nothing to tell. */
export function labeller({ node, executions }: LiveNode) {
  const indexes = (path = "") => [...path.matchAll(/\[(\d+)\]\//g)].map((match) => Number(match[1]) + 1);
  const [first, last] = [indexes(executions[0]?.path), indexes(executions.at(-1)?.path)];
  return ({ path, attempt, status }: Execution): string => {
    // Every branch has an index, but only that of a repeated one is worth showing.
    const passes = indexes(path).filter((index, depth) => Math.max(index, first[depth] ?? 1, last[depth] ?? 1) > 1);
    const retried = attempt > 1 || (node.retry && status === "failed" && executions.length > 1);
    if (!passes.length) return retried ? `Attempt ${attempt}` : "";
    return `Pass ${passes.join(".")}${retried ? `, attempt ${attempt}` : ""}`;
  };
}
