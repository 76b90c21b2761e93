import { Background, Controls, type Edge, MiniMap, type Node, ReactFlow, type ReactFlowProps } from "@xyflow/react";
import "@xyflow/react/base.css";
import { useMemo } from "react";
import { BranchBox } from "./BranchBox";
import classes from "./graph.module.css";
import { RoutedEdge } from "./RoutedEdge";

const FIT = { padding: 0.08, maxZoom: 1 };
/** A graph smaller than this is taken in at a glance, and a map would only cover it. */
const NODES_FOR_A_MAP = 16;

const mapColour = (node: Node) => (node.type === "branchBox" ? "transparent" : "var(--mantine-color-gray-5)");

/** ReactFlow in our theme. It knows the `branchBox` node, and draws an edge without a type as a `RoutedEdge`. */
export function Canvas<N extends Node, E extends Edge>({
  children,
  nodeTypes,
  edgeTypes,
  ...flow
}: ReactFlowProps<N, E>) {
  const allNodeTypes = useMemo(() => ({ branchBox: BranchBox, ...nodeTypes }), [nodeTypes]);
  const allEdgeTypes = useMemo(() => ({ default: RoutedEdge, ...edgeTypes }), [edgeTypes]);
  return (
    <ReactFlow
      minZoom={0.05}
      maxZoom={1.75}
      fitViewOptions={FIT}
      attributionPosition="bottom-center"
      {...flow}
      className={`${classes.canvas} ${flow.className ?? ""}`}
      nodeTypes={allNodeTypes}
      edgeTypes={allEdgeTypes}
    >
      <Background gap={20} />
      <Controls showInteractive={false} fitViewOptions={FIT} />
      {(flow.nodes?.length ?? 0) >= NODES_FOR_A_MAP && (
        <MiniMap pannable zoomable width={160} height={100} nodeColor={mapColour} />
      )}
      {children}
    </ReactFlow>
  );
}
