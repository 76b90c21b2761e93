import { type Bounds, boundsOf, type Frame, framesOf } from "./branches";
import { COLUMN, type Point, ROW, ROW_GAP } from "./layout";
import { type GraphEdge, type GraphNode, ordered } from "./shape";

/** With more nodes than this to place, a new layout of the whole graph is quicker and clearer. */
const MOST_PLACED = 30;
const CLEARANCE = 16;

type Points = Map<number, Point>;

const pointOf = ({ position_x: x = 0, position_y: y = 0 }: GraphNode): Point => ({ x, y });
const isBeside = (a: Bounds, b: Bounds) => a.left >= b.right + CLEARANCE || b.left >= a.right + CLEARANCE;
const overlap = (a: Bounds, b: Bounds) =>
  !isBeside(a, b) && a.top < b.bottom + CLEARANCE && b.top < a.bottom + CLEARANCE;

export const covers = (one: GraphNode, other: GraphNode) => overlap(boundsOf(one), boundsOf(other));

const nodesAt = (points: Points): GraphNode[] =>
  Array.from(points, ([id, { x, y }]) => ({ id, position_x: x, position_y: y }));

/** Every node and every branch, as the area that it takes and the nodes in it. */
function areasOf(points: Points, edges: GraphEdge[]) {
  const nodes = nodesAt(points);
  const frames = framesOf(nodes, edges);
  return { frames, all: [...nodes.map((node) => ({ ...boundsOf(node), members: [node.id ?? 0] })), ...frames] };
}

/** After its parents, or else before its children. Between the two, all that follows moves right to make a column. */
function wishFor(points: Points, edges: GraphEdge[], id: number, at?: Point): Point {
  const arriving = edges.filter((edge) => edge.destination_node_id === id && points.has(edge.source_node_id));
  const parents = arriving.flatMap((edge) => points.get(edge.source_node_id) ?? []);
  const children = edges.flatMap((edge) => (edge.source_node_id === id && points.get(edge.destination_node_id)) || []);
  const [parent, next] = [parents[0], Math.min(...children.map(({ x }) => x))];
  if (!parent) {
    const all = [...points.values()];
    const below = { x: Math.min(...all.map(({ x }) => x)), y: Math.max(...all.map(({ y }) => y)) + ROW };
    return at ?? (children[0] ? { x: next - COLUMN, y: children[0].y } : below);
  }
  const first = Math.max(...parents.map(({ x }) => x)) + COLUMN;
  const isAside = arriving[0]?.branch || (arriving[0]?.condition ?? "on_success") !== "on_success";
  const wish = at ?? { x: first, y: parent.y + (isAside ? ROW : 0) };
  if (!children.length || next <= first - COLUMN) return wish;
  const lacking = Math.max(0, first + COLUMN - next);
  for (const [other, { x, y }] of points) if (x >= next) points.set(other, { x: x + lacking, y });
  // A drop on a straight edge keeps it straight.
  const row = children.find(({ y }) => Math.abs(y - wish.y) < ROW_GAP) ?? wish;
  return { x: Math.min(Math.max(wish.x, first), next + lacking - COLUMN), y: row.y };
}

/** Down from where it is, until it is clear of the rest of its branch, or of the graph. */
function sink(points: Points, edges: GraphEdge[], id: number) {
  const { frames, all } = areasOf(points, edges);
  const own = all.findLast(({ members }) => members.length === 1 && members[0] === id) as Bounds;
  const around = frames.findLast(({ members }) => members.length > 1 && members.includes(id));
  const near = new Set(around?.members ?? points.keys());
  const obstacles = all.filter(({ members }) => !members.includes(id) && near.has(members[0] ?? 0));
  let down = 0;
  for (const area of obstacles.sort((a, b) => a.top - b.top))
    if (overlap(area, { ...own, top: own.top + down, bottom: own.bottom + down }))
      down = area.bottom + ROW_GAP - own.top;
  const { x, y } = points.get(id) as Point;
  points.set(id, { x, y: y + down });
}

/** Moves down what a frame has grown over, with all that is below that. `old` is the frame before it grew. */
function clear(points: Points, edges: GraphEdge[], old: Frame) {
  const { frames, all } = areasOf(points, edges);
  const frame = frames.find(({ opener, label }) => opener === old.opener && label === old.label) ?? old;
  const own = new Set([frame.opener, ...frame.members]);
  const others = all.filter(({ members }) => !members.some((member) => own.has(member)));
  const top = Math.min(...others.filter((area) => overlap(area, frame) && !overlap(area, old)).map((area) => area.top));
  const moving = others.filter((area) => area.top >= top && area.right > frame.left);
  for (const id of new Set(moving.flatMap(({ members }) => members))) {
    const { x, y } = points.get(id) as Point;
    points.set(id, { x, y: y + frame.bottom + ROW_GAP - top });
  }
}

/** Every node's place, once the node `id` has one near `at`, or near its neighbours, where it covers nothing. */
export function place(nodes: GraphNode[], edges: GraphEdge[], id: number, at?: Point): Points {
  const points: Points = new Map(nodes.flatMap((node) => (node.id === id ? [] : [[node.id ?? 0, pointOf(node)]])));
  const wish = wishFor(points, edges, id, at);
  const before = framesOf(nodesAt(points), without(edges, [id]));
  points.set(id, wish);
  sink(points, edges, id);
  for (const { opener, label, members } of framesOf(nodesAt(points), edges).toReversed()) {
    const old = members.includes(id) && before.find((frame) => frame.opener === opener && frame.label === label);
    if (old) clear(points, edges, old);
  }
  return points;
}

/** The edges as if these nodes were not there: what led to one leads to what follows it. */
function without(edges: GraphEdge[], ids: number[]): GraphEdge[] {
  return ids.reduce((left, id) => {
    const onward = new Set(left.flatMap((edge) => (edge.source_node_id === id ? edge.destination_node_id : [])));
    const bridged = left
      .filter((edge) => edge.source_node_id !== id)
      .flatMap((edge) =>
        edge.destination_node_id === id ? [...onward].map((to) => ({ ...edge, destination_node_id: to })) : edge,
      );
    return [...new Map(bridged.map((edge) => [`${edge.source_node_id} ${edge.destination_node_id}`, edge])).values()];
  }, edges);
}

/**
 * A node that was saved without a position has 0,0. One may really be there: it then fits, and is either older than
 * a placed node or the root of a tidied graph.
 */
function unplaced(nodes: GraphNode[], edges: GraphEdge[]): GraphNode[] {
  const atOrigin = nodes.filter((node) => !node.position_x && !node.position_y);
  const placed = nodes.filter((node) => node.position_x || node.position_y);
  const fits = (node: GraphNode) => {
    const parents = new Set(edges.flatMap((edge) => (edge.destination_node_id === node.id ? edge.source_node_id : [])));
    const isInTheWay = (other: GraphNode) =>
      covers(node, other) || (parents.has(other.id ?? 0) && pointOf(other).x > 0);
    const children = new Set(
      edges.flatMap((edge) => (edge.source_node_id === node.id ? edge.destination_node_id : [])),
    );
    const isNewer = ({ id = 0 }: GraphNode) => id > (node.id ?? 0);
    const isNext = ({ id = 0, position_x }: GraphNode) => children.has(id) && position_x === COLUMN;
    return (placed.some(isNewer) || (!parents.size && placed.some(isNext))) && !placed.some(isInTheWay);
  };
  const genuine = atOrigin.slice(0, MOST_PLACED).find(fits);
  return atOrigin.filter((node) => node !== genuine);
}

/** Every node's place, with those that were saved without one fitted in. Nothing, if the graph needs a whole layout. */
export function placeMissing(nodes: GraphNode[], edges: GraphEdge[]): Points | undefined {
  const missing = new Set(unplaced(nodes, edges).map(({ id }) => id));
  if (missing.size === nodes.length || missing.size > MOST_PLACED) return undefined;
  const ids = nodes.map(({ id = 0 }) => id);
  const queue = ordered(ids, edges).filter((id) => missing.has(id));
  return queue.reduce(
    (points, id, index) => place(nodesAt(points), without(edges, queue.slice(index + 1)), id),
    new Map(nodes.flatMap((node) => (missing.has(node.id) ? [] : [[node.id ?? 0, pointOf(node)]]))),
  );
}
