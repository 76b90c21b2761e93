import type { Node } from "@xyflow/react";
import { FRAME, NODE_HEIGHT, NODE_WIDTH } from "./layout";
import { type GraphEdge, type GraphNode, type Scope, shapeOf } from "./shape";

export type BranchBoxNode = Node<{ label: string; opener: string }, "branchBox">;

export interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** The area of a branch. Its `members` include those of inner branches. */
export interface Frame extends Bounds {
  opener: number;
  label: string;
  members: number[];
}

export function boundsOf({ position_x: left = 0, position_y: top = 0 }: GraphNode): Bounds {
  return { left, top, right: left + NODE_WIDTH, bottom: top + NODE_HEIGHT };
}

/** Around each branch's nodes. A frame comes before those inside it. */
export function framesOf(nodes: GraphNode[], edges: GraphEdge[]): Frame[] {
  if (!edges.some((edge) => edge.branch)) return [];
  const { main, branches } = shapeOf(nodes, edges);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const frames: Frame[] = [];

  function contents(scope: Scope): (Bounds & { members: number[] })[] {
    return scope.members.flatMap((id) => [
      { ...boundsOf(byId.get(id) ?? {}), members: [id] },
      ...(branches.get(id) ?? []).map((branch) => frame(id, branch)),
    ]);
  }

  function frame(opener: number, branch: Scope): Frame {
    const inside = contents(branch);
    const around = {
      opener,
      label: branch.label,
      members: inside.flatMap((part) => part.members),
      left: Math.min(...inside.map((part) => part.left)) - FRAME.side,
      top: Math.min(...inside.map((part) => part.top)) - FRAME.top,
      right: Math.max(...inside.map((part) => part.right)) + FRAME.side,
      bottom: Math.max(...inside.map((part) => part.bottom)) + FRAME.side,
    };
    frames.unshift(around);
    return around;
  }

  contents(main);
  return frames;
}

/** A flow node for each branch's frame. `Canvas` knows how to draw them. */
export function branchBoxes(nodes: GraphNode[], edges: GraphEdge[]): BranchBoxNode[] {
  const names = new Map(nodes.map(({ id, title, key }) => [id, title || key]));
  return framesOf(nodes, edges).map(({ opener, label, left, top, right, bottom }) => ({
    id: `branch:${opener}:${label}`,
    type: "branchBox",
    position: { x: left, y: top },
    width: right - left,
    height: bottom - top,
    measured: { width: right - left, height: bottom - top },
    data: { label, opener: names.get(opener) ?? "" },
    zIndex: -1,
    style: { pointerEvents: "none" },
    selectable: false,
    draggable: false,
    connectable: false,
    deletable: false,
    focusable: false,
  }));
}
