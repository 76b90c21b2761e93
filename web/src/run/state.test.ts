import { expect, test } from "vitest";
import { type Execution, executionKey, hasFired, labeller, liveNode, liveRun, type Run } from "./state";

const start = "2027-01-01T00:00:00Z";
const ended = (path: string, status: Execution["status"], attempt = 1): Execution => ({
  node_id: 1,
  path,
  attempt,
  status,
  start,
  end: start,
});
const nodeOf = (status: Execution["status"], ...executions: Execution[]) =>
  liveNode({ node: { id: 1, key: "a" }, status, executions });

test("older details do not undo what the stream said", () => {
  const executions: Execution[] = [{ node_id: 1, path: "a", attempt: 1, status: "waiting", start }];
  const node = liveNode(
    { node: { id: 1 }, status: "waiting", why: "It waits.", executions },
    { node_id: 1, status: "success", path: "a", attempt: 1 },
  );
  expect([node.status, node.why, node.shown?.status]).toEqual(["success", undefined, "success"]);
  expect(liveRun({ status: "approval", waits_for: "approval", stalled: "Why" } as Run, { status: "running" })).toEqual({
    status: "running",
  });
});

test("an edge fires in any pass, but not for an attempt that is repeated", () => {
  const fired = (source: ReturnType<typeof nodeOf>) =>
    (["on_success", "on_failure", "always"] as const).filter((condition) =>
      hasFired({ source_node_id: 1, destination_node_id: 2, condition }, source, nodeOf("pending")),
    );
  expect(fired(nodeOf("waiting", ended("a", "failed")))).toEqual([]);
  expect(fired(nodeOf("stopped", ended("a", "stopped")))).toEqual([]);
  expect(fired(nodeOf("success", ended("a", "failed"), ended("a", "success", 2)))).toEqual(["on_success", "always"]);
  expect(fired(nodeOf("success", ended("l/body[0]/a", "failed"), ended("l/body[1]/a", "success")))).toHaveLength(3);
});

test("a label names only the branches that were repeated", () => {
  const node = nodeOf(
    "success",
    ended("t/body[0]/l/body[0]/a", "failed"),
    ended("t/body[0]/l/body[1]/a", "success", 2),
  );
  expect(node.executions.map(labeller(node))).toEqual(["Pass 1", "Pass 2, attempt 2"]);
});

test("a streamed pass shows before the details have it, and never reopens one that has ended", () => {
  const open = (path: string): Execution => ({ node_id: 1, path, attempt: 1, status: "running", start });
  const executions = [ended("l/body[0]/a", "success"), { ...open("l/body[1]/a"), config: "kept" }];
  const streamed = [open("l/body[0]/a"), ended("l/body[1]/a", "failed"), open("l/body[2]/a")];
  const passes = new Map(streamed.map((pass) => [executionKey(pass), pass]));
  const node = liveNode({ node: { id: 1 }, status: "running", executions }, undefined, passes);
  expect(node.executions.map(({ status }) => status)).toEqual(["success", "failed", "running"]);
  expect(node.executions[1]?.config).toBe("kept");
});
