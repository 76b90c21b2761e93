import type { Connection, Edge, ReactFlowProps } from "@xyflow/react";
import { useMemo, useRef } from "react";
import { useEditing } from "../context";
import { canConnect, changeEdge, connect, leaving, nextId, type Origin } from "../model/edits";
import { NEW_BRANCH } from "../model/outlets";
import type { LooseEnd } from "./QuickAdd";

const originOf = ({ source, sourceHandle }: Connection | Edge): Origin => ({
  node: Number(source),
  outlet: sourceHandle ?? "on_success",
});

/** The id of the node or edge at a point of the screen. */
export function idAt(x: number, y: number, what: "node" | "edge"): number | undefined {
  const element = document.elementFromPoint(x, y)?.closest(`.react-flow__${what}`);
  return Number(element?.getAttribute("data-id")) || undefined;
}

/** The flow's handlers for drawing and moving edges. */
export function useConnecting(onLooseEnd: (end: LooseEnd) => void) {
  const { draft, edit, select } = useEditing();
  const isReconnecting = useRef(false);
  return useMemo(() => {
    function join(from: Origin, to: number) {
      if (!canConnect(draft, from, to)) return;
      edit((old) => connect(old, from, to));
      // Its panel asks for the name.
      if (from.outlet === NEW_BRANCH) select({ nodes: [], edges: [nextId(draft.edges)] });
    }

    return {
      isValidConnection: (link) => canConnect(draft, originOf(link), Number(link.target)),
      onConnect: (link) => join(originOf(link), Number(link.target)),
      onConnectEnd(event, { isValid, fromHandle }) {
        const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
        if (isValid || isReconnecting.current || !pointer || fromHandle?.type !== "source") return;
        const { clientX: x, clientY: y } = pointer;
        const from = { node: Number(fromHandle.nodeId), outlet: fromHandle.id ?? "on_success" };
        // Anywhere on a node will do, not only its handle.
        const to = idAt(x, y, "node");
        if (to) join(from, to);
        else if (document.elementFromPoint(x, y)?.closest(".react-flow__pane")) onLooseEnd({ from, at: { x, y } });
      },
      onReconnectStart() {
        isReconnecting.current = true;
      },
      onReconnectEnd() {
        isReconnecting.current = false;
      },
      onReconnect: (edge, link) =>
        edit((old) =>
          changeEdge(old, Number(edge.id), {
            ...leaving(old, originOf(link)),
            destination_node_id: Number(link.target),
          }),
        ),
    } satisfies ReactFlowProps;
  }, [draft, edit, select, onLooseEnd]);
}
