import { useElementSize } from "@mantine/hooks";
import { getNodesBounds, type Node, type ReactFlowInstance } from "@xyflow/react";
import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { Canvas } from "../graph/Canvas";
import { isInView, readableViewport } from "../graph/viewport";
import { flowBuilder, focusOf } from "./flow";
import { useRunTools } from "./RunContext";
import { RunNode } from "./RunNode";
import classes from "./run.module.css";
import type { LiveRun } from "./useLiveRun";

const NODE_TYPES = { run: RunNode };
/** Up to this many are always drawn, so that the keyboard reaches them all. */
const FEW_NODES = 80;

export function RunGraph({ live }: { live: LiveRun }) {
  const { selected, select } = useRunTools();
  const { ref, width, height } = useElementSize();
  const [canvas, setCanvas] = useState<ReactFlowInstance<Node>>();
  // A run stays on its revision, so its graph never changes.
  const [build] = useState(() =>
    flowBuilder(
      live.nodes.map(({ node }) => node),
      live.edges,
    ),
  );
  const { nodes, edges, at } = useMemo(() => build(live.nodes), [build, live.nodes]);
  const focus = useMemo(() => focusOf(live.nodes, selected.node), [live.nodes, selected.node]);
  const [bounds] = useState(() => getNodesBounds(nodes));
  const framed = () => readableViewport(bounds, at(focus?.id), width, height);

  // The view follows the run until the user moves it. After that, it only brings a selected node into sight.
  const moved = useRef(false);
  const reframe = useEffectEvent((resized: boolean) => {
    if (!canvas) return;
    const hidden = !isInView(at(focus?.id), canvas.getViewport(), width, height);
    if (moved.current ? hidden && selected.node : hidden || resized)
      canvas.setViewport(framed(), { duration: 200, interpolate: "linear" });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are what calls for a new frame
  useEffect(() => reframe(true), [canvas, width, height]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: as above
  useEffect(() => reframe(false), [focus?.id]);

  return (
    <div ref={ref} className={classes.graph}>
      {width > 0 && (
        <Canvas<Node, (typeof edges)[number]>
          aria-label="Graph of the run"
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          defaultViewport={framed()}
          onInit={setCanvas}
          onMove={(event) => {
            moved.current ||= Boolean(event);
          }}
          onPaneClick={() => select({})}
          onlyRenderVisibleElements={nodes.length > FEW_NODES}
          zIndexMode="manual"
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          deleteKeyCode={null}
          panActivationKeyCode={null}
        />
      )}
    </div>
  );
}
