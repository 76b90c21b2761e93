import type { Point } from "../../graph/layout";
import { useEditing } from "../context";
import { isNote, type Link } from "../model/draft";
import { addNode, fitIn, insertNode, newNode, type Origin } from "../model/edits";
import { useView } from "./useView";

export const DRAGGED_KIND = "application/x-signalbox-kind";

interface Where {
  at?: Point;
  from?: Origin;
  /** The edge that it was dropped on. */
  into?: Link;
}

/** Adds a node and selects it. */
export function useAdding() {
  const { draft, edit, select, nextNodeId } = useEditing();
  const view = useView();
  return (kind: string, { at, from, into }: Where) => {
    const middle = view.middle();
    const node = newNode(draft, nextNodeId, kind, at ?? middle);
    const wish = at ?? (from && !isNote(node) ? undefined : middle);
    edit((old) => {
      const added = into ? insertNode(old, node, into) : addNode(old, node, from);
      // One that is dropped on empty canvas stays where it was put.
      return at && !from && !into ? added : fitIn(added, node.id, wish);
    });
    select({ nodes: [node.id], edges: [] });
  };
}
