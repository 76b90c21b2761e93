import { type Edge, Position } from "@xyflow/react";
import { branchBoxes } from "../graph/branches";
import { edgeLook } from "../graph/edgeLook";
import { layout, NODE_HEIGHT, NODE_WIDTH, type Point } from "../graph/layout";
import { placeMissing } from "../graph/placement";
import type { GraphEdge, GraphNode } from "../graph/shape";
import type { RunFlowNode } from "./RunNode";
import { hasFired, isUnfinished, type LiveNode } from "./state";

const SIZE = { width: NODE_WIDTH, height: NODE_HEIGHT };
/** With these and its size, a node need not be drawn to be measured, so those out of view never are. */
const HANDLES: RunFlowNode["handles"] = [
  { type: "target", position: Position.Left, x: 0, y: NODE_HEIGHT / 2, width: 0, height: 0 },
  { type: "source", position: Position.Right, x: NODE_WIDTH, y: NODE_HEIGHT / 2, width: 0, height: 0 },
];

function positions(nodes: GraphNode[], edges: GraphEdge[]): Map<number, Point> {
  return placeMissing(nodes, edges) ?? layout(nodes, edges);
}

function flowEdge(edge: GraphEdge, index: number, source: LiveNode, target: LiveNode, fired: boolean): Edge {
  const { label, color, dash } = edgeLook(edge);
  return {
    id: `edge-${index}`,
    source: String(source.id),
    target: String(target.id),
    // The frame around a branch already has its name.
    label: edge.branch ? undefined : label,
    ariaLabel: `${source.key} to ${target.key}: ${fired ? "fired" : "not fired"}`,
    style: { stroke: fired ? color : "var(--edge-idle)", strokeWidth: fired ? 2.5 : 1.25, strokeDasharray: dash },
    // Where edges share a stretch, one that fired lies on top.
    zIndex: fired ? 0 : -1,
  };
}

/** Turns a run's nodes into the canvas's. The graph is placed once, and what has not changed keeps its identity. */
export function flowBuilder(graph: GraphNode[], edges: GraphEdge[]) {
  const points = positions(graph, edges);
  const at = (id = 0) => points.get(id) ?? { x: 0, y: 0 };
  const boxes = branchBoxes(
    graph.map((node) => ({ ...node, position_x: at(node.id).x, position_y: at(node.id).y })),
    edges,
  );
  const knownNodes = new WeakMap<LiveNode, RunFlowNode>();
  const knownEdges = new Map<string, Edge>();

  function nodeFor(live: LiveNode): RunFlowNode {
    const node = knownNodes.get(live) ?? {
      id: String(live.id),
      type: "run",
      position: at(live.id),
      data: { live },
      ...SIZE,
      measured: SIZE,
      handles: HANDLES,
    };
    knownNodes.set(live, node);
    return node;
  }

  return (nodes: LiveNode[]) => {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const flowEdges = edges.flatMap((edge, index) => {
      const [source, target] = [byId.get(edge.source_node_id), byId.get(edge.destination_node_id)];
      if (!source || !target) return [];
      const fired = hasFired(edge, source, target);
      const made = knownEdges.get(`${index} ${fired}`) ?? flowEdge(edge, index, source, target, fired);
      knownEdges.set(`${index} ${fired}`, made);
      return made;
    });
    return { nodes: [...boxes, ...nodes.map(nodeFor)], edges: flowEdges, at };
  };
}

/** Where the eye should go first. Of an opener and the node inside it, the latter began later. */
export function focusOf(nodes: LiveNode[], selectedKey?: string): LiveNode | undefined {
  const began = (node: LiveNode) => Date.parse(node.shown?.start ?? "") || 0;
  const active = nodes.filter(isUnfinished).sort((a, b) => began(b) - began(a));
  return (
    nodes.find(({ key }) => key === selectedKey) ??
    active[0] ??
    nodes.find(({ status }) => status === "failed") ??
    nodes[0]
  );
}
