import { expect, test } from "vitest";
import { boundsOf, framesOf } from "./branches";
import { COLUMN, type Point } from "./layout";
import { covers, place, placeMissing } from "./placement";

type Link = [source: number, destination: number, branch?: string];

const edgesOf = (links: Link[]) =>
  links.map(([source_node_id, destination_node_id, branch]) => ({ source_node_id, destination_node_id, branch }));
const at = (...points: number[][]) => points.map(([x, y], index) => ({ id: index + 1, position_x: x, position_y: y }));
const nodesAt = (points?: Map<number, Point>) =>
  Array.from(points ?? [], ([id, { x, y }]) => ({ id, position_x: x, position_y: y }));

function expectClear(points: Map<number, Point> | undefined, links: Link[]) {
  const nodes = nodesAt(points);
  for (const node of nodes) expect(nodes.filter((other) => covers(node, other))).toEqual([node]);
  for (const frame of framesOf(nodes, edgesOf(links))) {
    const inside = nodes.filter((node) => {
      const { left, top, right, bottom } = boundsOf(node);
      return left < frame.right && right > frame.left && top < frame.bottom && bottom > frame.top;
    });
    expect(inside.map(({ id }) => id).sort()).toEqual(frame.members.sort());
  }
  for (const [from, to] of links) expect(points?.get(to)?.x).toBeGreaterThan(points?.get(from)?.x ?? NaN);
}

test("nodes that are added one by one stay out of each other's frames", () => {
  // biome-ignore format: one line reads better
  const links: Link[] = [[1, 2, "then"], [2, 3], [1, 4, "else"], [2, 5], [5, 6, "body"], [1, 7], [4, 8], [5, 9, "catch"]];
  let points = new Map([[1, { x: 0, y: 0 }]]);
  for (const [index, [, id]] of links.entries()) {
    points = place(nodesAt(points), edgesOf(links.slice(0, index + 1)), id);
    expectClear(points, links.slice(0, index + 1));
  }
});

// biome-ignore format: one line reads better
const BETWEEN: Link[] = [[1, 4], [4, 2], [2, 3]];

test("a node that is dropped on a short edge makes room, and on a long one moves nothing", () => {
  const short = place(at([0, 0], [280, 0], [560, 0]), edgesOf(BETWEEN), 4, { x: 140, y: 3 });
  expect([1, 4, 2, 3].map((id) => short.get(id))).toEqual([0, 1, 2, 3].map((n) => ({ x: n * COLUMN, y: 0 })));
  const long = place(at([0, 0], [900, 0], [1200, 0]), edgesOf(BETWEEN), 4, { x: 400, y: 8 });
  expect([1, 4, 2, 3].map((id) => long.get(id)?.x)).toEqual([0, 400, 900, 1200]);
});

// biome-ignore format: a table
test.each<[string, number[][], Link[]]>([
  ["at the end", [[100, 50], [380, 50], [0, 0]], [[1, 2], [2, 3]]],
  ["as the root", [[100, 50], [380, 50], [0, 0]], [[3, 1], [1, 2]]],
  ["in the middle", [[0, 0], [280, 0], [0, 0], [0, 0]], [[1, 3], [3, 4], [4, 2]]],
  ["in a branch", [[0, 0], [280, 132], [0, 0], [0, 0]], [[1, 2, "then"], [1, 3, "else"], [2, 4]]],
  ["with no edge", [[0, 0], [280, 0], [0, 0]], [[1, 2]]],
])("nodes without a position are fitted in %s", (_, positions, links) => {
  const points = placeMissing(at(...positions), edgesOf(links));
  expect(points?.size).toBe(positions.length);
  expect(points?.get(1)).toEqual({ x: positions[0]?.[0], y: positions[0]?.[1] });
  expectClear(points, links);
});

test("the root of a tidied graph stays at 0,0, though it is the newest node", () => {
  expect(placeMissing(at([280, 108], [0, 0]), edgesOf([[2, 1, "body"]]))?.get(2)).toEqual({ x: 0, y: 0 });
});

test("a graph with no positions needs a whole layout", () => {
  expect(placeMissing(at([0, 0], [0, 0]), edgesOf([[1, 2]]))).toBeUndefined();
});
