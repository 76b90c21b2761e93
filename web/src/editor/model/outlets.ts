import type { Link, NodeType, Step } from "./draft";

/** Where an edge leaves its node: a condition, `branch:<label>`, or `NEW_BRANCH`. It is also the handle's id. */
export type Outlet = string;

export const CONDITIONS = { on_success: "On success", on_failure: "On failure", always: "Always" };
export const NEW_BRANCH = "new-branch";
export const LABEL = /^[A-Za-z0-9_-]{1,64}$/;

const BRANCH = "branch:";

export const branchOutlet = (label: string): Outlet => BRANCH + label;
export const branchOf = (outlet: Outlet) => (outlet.startsWith(BRANCH) ? outlet.slice(BRANCH.length) : undefined);
export const outletOf = (edge: Link) => (edge.branch ? branchOutlet(edge.branch) : (edge.condition ?? "on_success"));

export function outletName(outlet: Outlet): string {
  if (outlet === NEW_BRANCH) return "In a new branch";
  return CONDITIONS[outlet as keyof typeof CONDITIONS] ?? `In branch ${branchOf(outlet)}`;
}

/** A switch takes any label too, but its cases name them. */
export const namesItsBranches = (type?: NodeType) => !!type && !type.branches && type.kind !== "switch";

export function caseNames(node: Step): string[] {
  const cases = node.config?.cases;
  return node.kind === "switch" && Array.isArray(cases) ? cases.map((one) => String(one?.name ?? "")) : [];
}

/** Those that it offers, and any other that an edge has, so that the edge still shows. */
export function branchLabels(node: Step, type: NodeType | undefined, outgoing: Link[]): string[] {
  const offered = node.kind === "switch" ? [...caseNames(node), "default"] : (type?.branches ?? []);
  return [...new Set([...offered, ...outgoing.map((edge) => edge.branch ?? "")])].filter((label) => LABEL.test(label));
}

export function outletsOf(node: Step, type: NodeType | undefined, edges: Link[]): Outlet[] {
  const outgoing = edges.filter((edge) => edge.source_node_id === node.id);
  const branches = branchLabels(node, type, outgoing).map(branchOutlet);
  return [...Object.keys(CONDITIONS), ...branches, ...(namesItsBranches(type) ? [NEW_BRANCH] : [])];
}
