import type { Point } from "../../graph/layout";
import { useEditing } from "../context";
import type { Link } from "../model/draft";
import { addNode, freePlace, insertNode, newNode, type Origin, placeAfter } from "../model/edits";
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
  const { draft, edit, select } = useEditing();
  const view = useView();
  return (kind: string, { at, from, into }: Where) => {
    const node = newNode(draft, kind, at ?? (from ? placeAfter(draft, from) : freePlace(draft, view.middle())));
    edit((old) => (into ? insertNode(old, node, into) : addNode(old, node, from)));
    select({ nodes: [node.id], edges: [] });
  };
}
