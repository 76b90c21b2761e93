import type { Node } from "@xyflow/react";
import { FRAME, NODE_HEIGHT, NODE_WIDTH } from "./layout";
import { type GraphEdge, type GraphNode, type Scope, shapeOf } from "./shape";

export type BranchBoxNode = Node<{ label: string; opener: string }, "branchBox">;

interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** A flow node for each branch, around its nodes' `position_x` and `position_y`. `Canvas` knows how to draw them. */
export function branchBoxes(nodes: GraphNode[], edges: GraphEdge[]): BranchBoxNode[] {
  if (!edges.some((edge) => edge.branch)) return [];
  const { main, branches } = shapeOf(nodes, edges);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const boxes: BranchBoxNode[] = [];

  function contents(scope: Scope): Bounds[] {
    return scope.members.flatMap((id) => {
      const { position_x: left = 0, position_y: top = 0 } = byId.get(id) ?? {};
      const own = { left, top, right: left + NODE_WIDTH, bottom: top + NODE_HEIGHT };
      return [own, ...(branches.get(id) ?? []).map((branch) => frame(id, branch))];
    });
  }

  function frame(opener: number, branch: Scope): Bounds {
    const inside = contents(branch);
    const left = Math.min(...inside.map((part) => part.left)) - FRAME.side;
    const top = Math.min(...inside.map((part) => part.top)) - FRAME.top;
    const right = Math.max(...inside.map((part) => part.right)) + FRAME.side;
    const bottom = Math.max(...inside.map((part) => part.bottom)) + FRAME.side;
    const { title, key } = byId.get(opener) ?? {};
    boxes.unshift({
      id: `branch:${opener}:${branch.label}`,
      type: "branchBox",
      position: { x: left, y: top },
      width: right - left,
      height: bottom - top,
      measured: { width: right - left, height: bottom - top },
      data: { label: branch.label, opener: title || key || "" },
      zIndex: -1,
      style: { pointerEvents: "none" },
      selectable: false,
      draggable: false,
      connectable: false,
      deletable: false,
      focusable: false,
    });
    return { left, top, right, bottom };
  }

  contents(main);
  return boxes;
}
