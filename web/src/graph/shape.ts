import type { Schemas } from "../api/client";

export type GraphNode = Schemas["Node"];
export type GraphEdge = Schemas["Edge"];

/** The main flow, or one branch. `members` are its own nodes, parents first; those of inner branches are theirs. */
export interface Scope {
  label: string;
  members: number[];
}

export interface Shape {
  main: Scope;
  /** By opener. */
  branches: Map<number, Scope[]>;
  /** The ordinary edges, by destination. */
  incoming: Map<number, GraphEdge[]>;
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item) {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

const isHandler = (edge: GraphEdge) => Number(edge.condition === "on_failure");

/** Parents first, and each path to its end before the next, with success before failure. A cycle is cut anywhere. */
export function ordered(ids: number[], edges: GraphEdge[]): number[] {
  const outgoing = new Map<number, GraphEdge[]>();
  const unmet = new Map(ids.map((id) => [id, 0]));
  for (const edge of edges.toSorted((a, b) => isHandler(a) - isHandler(b))) {
    append(outgoing, edge.source_node_id, edge);
    unmet.set(edge.destination_node_id, (unmet.get(edge.destination_node_id) ?? 0) + 1);
  }
  const roots = ids.filter((id) => !unmet.get(id));
  const stack = [...roots.filter((id) => outgoing.has(id)), ...roots, ...ids].reverse();
  const done = new Set<number>();
  for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
    if (done.has(id)) continue;
    done.add(id);
    for (const { destination_node_id: next } of outgoing.get(id)?.toReversed() ?? []) {
      unmet.set(next, (unmet.get(next) ?? 0) - 1);
      if (!unmet.get(next)) stack.push(next);
    }
  }
  return [...done];
}

/** Any graph has one, even an invalid draft: a node belongs where its first edge leads. */
export function shapeOf(nodes: GraphNode[], allEdges: GraphEdge[]): Shape {
  const ids = new Set(nodes.map((node) => node.id ?? 0));
  const edges = allEdges.filter((edge) => ids.has(edge.source_node_id) && ids.has(edge.destination_node_id));
  const shape: Shape = { main: { label: "", members: [] }, branches: new Map(), incoming: new Map() };
  const arriving = new Map<number, GraphEdge[]>();
  for (const edge of edges) {
    append(arriving, edge.destination_node_id, edge);
    if (!edge.branch) append(shape.incoming, edge.destination_node_id, edge);
  }
  const branch = (opener: number, label: string) => {
    const known = shape.branches.get(opener)?.find((scope) => scope.label === label);
    const scope = known ?? { label, members: [] };
    if (!known) append(shape.branches, opener, scope);
    return scope;
  };
  const scopes = new Map<number, Scope>();
  for (const id of ordered([...ids], edges)) {
    const edge = arriving.get(id)?.find(({ source_node_id }) => scopes.has(source_node_id));
    const scope =
      (edge && (edge.branch ? branch(edge.source_node_id, edge.branch) : scopes.get(edge.source_node_id))) ??
      shape.main;
    scope.members.push(id);
    scopes.set(id, scope);
  }
  return shape;
}
