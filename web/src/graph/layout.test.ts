import { expect, test } from "vitest";
import { branchBoxes } from "./branches";
import { layout, NODE_HEIGHT, NODE_WIDTH } from "./layout";

type Link = [source: number, destination: number, branch?: string];

function laidOut(count: number, links: Link[]) {
  const bare = Array.from({ length: count }, (_, index) => ({ id: index + 1 }));
  const edges = links.map(([source, destination, branch]) => ({
    source_node_id: source,
    destination_node_id: destination,
    branch,
  }));
  const points = layout(bare, edges);
  const nodes = bare.map(({ id }) => ({
    id,
    position_x: points.get(id)?.x ?? NaN,
    position_y: points.get(id)?.y ?? NaN,
  }));
  return { nodes, edges, points };
}

const NESTED: Link[] = [
  [1, 2],
  [2, 3, "body"],
  [3, 4],
  [4, 5, "then"],
  [4, 6, "else"],
  [2, 7, "catch"],
  [2, 8],
  [1, 9],
  [9, 8],
];

test("every edge leads to the right", () => {
  const { points } = laidOut(9, NESTED);
  for (const [source, destination] of NESTED) {
    expect(points.get(destination)?.x).toBeGreaterThan((points.get(source)?.x ?? NaN) + NODE_WIDTH);
  }
});

test("a frame touches the nodes of its branch and no others", () => {
  const { nodes, edges } = laidOut(9, NESTED);
  const touched = branchBoxes(nodes, edges).map(({ data, position: { x, y }, width = 0, height = 0 }) => [
    data.label,
    nodes
      .filter((node) => node.position_x + NODE_WIDTH > x && node.position_x < x + width)
      .filter((node) => node.position_y + NODE_HEIGHT > y && node.position_y < y + height)
      .map((node) => node.id),
  ]);
  expect(Object.fromEntries(touched)).toMatchObject({ body: [3, 4, 5, 6], else: [6], catch: [7] });
});

test.each<[string, number, Link[]]>([
  [
    "a draft with a cycle and a loose edge",
    4,
    [
      [1, 2, "body"],
      [2, 1, "body"],
      [3, 3],
      [4, 99],
    ],
  ],
  ["the longest chain", 2000, Array.from({ length: 1999 }, (_, index) => [index + 1, index + 2])],
  ["a wide fan", 500, Array.from({ length: 499 }, (_, index) => [1, index + 2])],
])("each node of %s has a place of its own", (_, count, links) => {
  const { points } = laidOut(count, links);
  expect(new Set([...points.values()].map(({ x, y }) => `${x} ${y}`)).size).toBe(count);
});
