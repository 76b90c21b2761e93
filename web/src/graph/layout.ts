import { type GraphEdge, type GraphNode, type Scope, shapeOf } from "./shape";

export const NODE_WIDTH = 208;
export const NODE_HEIGHT = 76;
/** Around a branch's nodes. Its label takes the larger top. */
export const FRAME = { side: 16, top: 32 };

const COLUMN_GAP = 72;
export const ROW_GAP = 32;
/** From a node to the next, when one is added beside or below it. */
export const COLUMN = NODE_WIDTH + COLUMN_GAP;
export const ROW = NODE_HEIGHT + 56;

export interface Point {
  x: number;
  y: number;
}

interface Box extends Point {
  right: number;
  bottom: number;
}

/** Nodes that move together, placed from the block's own corner. */
interface Block {
  width: number;
  height: number;
  points: Map<number, Point>;
}

function add(whole: Block, part: Block, x: number, y: number, margin = 0) {
  for (const [id, point] of part.points) whole.points.set(id, { x: x + point.x, y: y + point.y });
  whole.width = Math.max(whole.width, x + part.width + margin);
  whole.height = Math.max(whole.height, y + part.height + margin);
}

/** The first height, from `y` down, at which the span from `left` to `right` is free. */
function freeRow(taken: Box[], left: number, right: number, y: number, height: number): number {
  const inTheWay = taken.filter((box) => box.x < right && box.right > left).sort((a, b) => a.y - b.y);
  return inTheWay.reduce((top, box) => (box.y < top + height + ROW_GAP ? Math.max(top, box.bottom + ROW_GAP) : top), y);
}

/** Left to right, with the path of success on top. An opener and its branches move as one block. */
export function layout(nodes: GraphNode[], edges: GraphEdge[], { branchesBelow = false } = {}): Map<number, Point> {
  const { main, branches, incoming } = shapeOf(nodes, edges);
  const continued = new Set(edges.filter((edge) => !edge.branch).map((edge) => edge.source_node_id));

  function nodeBlock(id: number): Block {
    const block = { width: NODE_WIDTH, height: NODE_HEIGHT, points: new Map([[id, { x: 0, y: 0 }]]) };
    // The opener's own edges pass above its branches.
    let y = branchesBelow || continued.has(id) ? NODE_HEIGHT : 0;
    for (const branch of branches.get(id) ?? []) {
      add(block, scopeBlock(branch), NODE_WIDTH + COLUMN_GAP, y + FRAME.top, FRAME.side);
      y = block.height + FRAME.side;
    }
    return block;
  }

  function scopeBlock(scope: Scope): Block {
    const block: Block = { width: 0, height: 0, points: new Map() };
    const placed = new Map<number, Box>();
    const taken: Box[] = [];
    for (const id of scope.members) {
      const part = nodeBlock(id);
      const parents = (incoming.get(id) ?? []).flatMap((edge) => placed.get(edge.source_node_id) ?? []);
      const x = Math.max(0, ...parents.map((parent) => parent.right + COLUMN_GAP));
      const top = parents.length ? Math.min(...parents.map((parent) => parent.y)) : 0;
      // An edge from the top row needs a free lane as well, or it would run behind other nodes.
      const left = Math.min(x, ...parents.filter((parent) => parent.y === top).map((parent) => parent.right));
      const y = freeRow(taken, left, x + part.width, top, part.height);
      const box = { x, y, right: x + part.width, bottom: y + part.height };
      placed.set(id, box);
      taken.push({ ...box, x: left });
      add(block, part, x, y);
    }
    return block;
  }

  return scopeBlock(main).points;
}
