import { type Point, ROW } from "../../graph/layout";
import { covers, place } from "../../graph/placement";
import { append } from "../../graph/shape";
import {
  type Draft,
  findNode,
  isNote,
  type Link,
  lastId,
  move,
  type NodeTypes,
  type Part,
  type Selection,
  type Step,
} from "./draft";
import { keyMaker, keysOf, uniqueKey } from "./keys";
import { branchOf, caseNames, NEW_BRANCH, type Outlet, outletOf } from "./outlets";
import { rekey, renameBranch, renamedIn } from "./references";

export interface Origin {
  node: number;
  outlet: Outlet;
}

type End = "source_node_id" | "destination_node_id";

export const nextId = (parts: { id: number }[]) => lastId(parts) + 1;

export function newNode(draft: Draft, id: number, kind: string, at: Point): Step {
  const key = uniqueKey(kind, keysOf(draft));
  return { id, key, kind, position_x: Math.round(at.x), position_y: Math.round(at.y) };
}

/** The first place from this one down that no node covers. */
export function freePlace(draft: Draft, { x, y }: Point): Point {
  const isInTheWay = (node: Step) => covers(node, { position_x: x, position_y: y });
  while (draft.nodes.some(isInTheWay)) y += ROW;
  return { x, y };
}

/** Moves a new node to a free place near `at`, or after its parent, and other nodes out of its way. */
export const fitIn = (draft: Draft, node: number, at?: Point) => move(draft, place(draft.nodes, draft.edges, node, at));

/** The fields of an edge that leaves from here. */
export function leaving(draft: Draft, { node, outlet }: Origin) {
  const labels = new Set(draft.edges.flatMap((edge) => (edge.source_node_id === node && edge.branch) || []));
  const branch = outlet === NEW_BRANCH ? uniqueKey(`branch_${labels.size + 1}`, labels) : branchOf(outlet);
  return { source_node_id: node, branch, condition: branch ? undefined : (outlet as Link["condition"]) };
}

function linked(draft: Draft, from: End, to: End): Map<number, number[]> {
  const links = new Map<number, number[]>();
  for (const edge of draft.edges) append(links, edge[from], edge[to]);
  return links;
}

function reachable(links: Map<number, number[]>, node: number): Set<number> {
  const found = new Set([node]);
  for (const id of found) for (const next of links.get(id) ?? []) found.add(next);
  return found;
}

export const parentsOf = (draft: Draft) => linked(draft, "destination_node_id", "source_node_id");

/** The nodes that an edge from this one cannot lead to, because it would close a cycle. */
export const ancestry = (draft: Draft, node: number) => reachable(parentsOf(draft), node);

/** This node, and all that follow it. */
export const descent = (draft: Draft, node: number) =>
  reachable(linked(draft, "source_node_id", "destination_node_id"), node);

export function canConnect(draft: Draft, from: Origin, to: number): boolean {
  const target = findNode(draft, to);
  const isSame = (edge: Link) =>
    edge.source_node_id === from.node && edge.destination_node_id === to && outletOf(edge) === from.outlet;
  return !!target && !isNote(target) && !draft.edges.some(isSame) && !ancestry(draft, from.node).has(to);
}

/** A new edge goes last, so that it wins no tie from an older one. */
export function connect(draft: Draft, from: Origin, to: number): Draft {
  const edge = { id: nextId(draft.edges), ...leaving(draft, from), destination_node_id: to };
  return { ...draft, edges: [...draft.edges, edge] };
}

export function addNode(draft: Draft, node: Step, from?: Origin): Draft {
  const added = { ...draft, nodes: [...draft.nodes, node] };
  return from && !isNote(node) ? connect(added, from, node.id) : added;
}

/** Puts a node in the middle of an edge. The half that ends where the edge did keeps its inputs and its rank. */
export function insertNode(draft: Draft, node: Step, edge: Link): Draft {
  const added = addNode(draft, node, { node: edge.source_node_id, outlet: outletOf(edge) });
  return isNote(node) ? added : changeEdge(added, edge.id, leaving(draft, { node: node.id, outlet: "on_success" }));
}

export function changeEdge(draft: Draft, id: number, change: Partial<Link>): Draft {
  return { ...draft, edges: draft.edges.map((edge) => (edge.id === id ? { ...edge, ...change } : edge)) };
}

export function replaceNode(draft: Draft, node: Step): Draft {
  return { ...draft, nodes: draft.nodes.map((other) => (other.id === node.id ? node : other)) };
}

/** When a case of a switch is renamed, its branch follows. */
export function reconfigure(draft: Draft, node: Step, types: NodeTypes): Draft {
  const renaming = renamedIn(caseNames(findNode(draft, node.id) ?? node), caseNames(node));
  const replaced = replaceNode(draft, node);
  return renaming ? renameBranch(replaced, node, ...renaming, types) : replaced;
}

export function remove(draft: Draft, selection: Selection): Draft {
  const [nodes, edges] = [new Set(selection.nodes), new Set(selection.edges)];
  const stays = (edge: Link) =>
    !edges.has(edge.id) && !nodes.has(edge.source_node_id) && !nodes.has(edge.destination_node_id);
  return { ...draft, nodes: draft.nodes.filter((node) => !nodes.has(node.id)), edges: draft.edges.filter(stays) };
}

/** These nodes and the edges between them. */
export function partOf(draft: Draft, nodes: number[]): Part {
  const ids = new Set(nodes);
  return {
    nodes: draft.nodes.filter((node) => ids.has(node.id)),
    edges: draft.edges.filter((edge) => ids.has(edge.source_node_id) && ids.has(edge.destination_node_id)),
  };
}

/** Adds copies with their top left corner at a point. Copies read each other, and not their originals. */
export function paste(draft: Draft, part: Part, firstNode: number, at: Point, types: NodeTypes): Draft {
  const firstEdge = nextId(draft.edges);
  const ids = new Map(part.nodes.map((node, index) => [node.id, firstNode + index]));
  const existing = keysOf(draft);
  const fresh = keyMaker([...existing, ...part.nodes.map((node) => node.key)]);
  const keys = new Map(part.nodes.filter(({ key }) => existing.has(key)).map(({ key }) => [key, fresh(key)]));
  const corner = cornerOf(part.nodes);
  const nodes = rekey(part.nodes, keys, types).map((node, index) => ({
    ...node,
    id: firstNode + index,
    position_x: Math.round(at.x + node.position_x - corner.x),
    position_y: Math.round(at.y + node.position_y - corner.y),
  }));
  const edges = part.edges.flatMap((edge, index) => {
    const [from, to] = [ids.get(edge.source_node_id), ids.get(edge.destination_node_id)];
    return from && to ? { ...edge, id: firstEdge + index, source_node_id: from, destination_node_id: to } : [];
  });
  return { ...draft, nodes: [...draft.nodes, ...nodes], edges: [...draft.edges, ...edges] };
}

export function cornerOf(nodes: Step[]): Point {
  return { x: Math.min(...nodes.map((node) => node.position_x)), y: Math.min(...nodes.map((node) => node.position_y)) };
}
