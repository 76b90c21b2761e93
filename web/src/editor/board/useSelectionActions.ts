import { type Point, ROW } from "../../graph/layout";
import { useEditing } from "../context";
import { NOTHING, type Part } from "../model/draft";
import { cornerOf, freePlace, partOf, paste, remove } from "../model/edits";

export function useSelectionActions() {
  const { draft, types, edit, selection, select, readOnly, nextNodeId } = useEditing();
  const selected = () => partOf(draft, selection.nodes);

  function insert(part: Part, at: Point) {
    if (readOnly || !part.nodes.length) return;
    const pasted = paste(draft, part, nextNodeId, freePlace(draft, at), types);
    edit(() => pasted);
    select({ nodes: pasted.nodes.slice(draft.nodes.length).map((node) => node.id), edges: [] });
  }

  return {
    selected,
    insert,
    duplicate() {
      const part = selected();
      const lowest = Math.max(...part.nodes.map((node) => node.position_y));
      insert(part, { x: cornerOf(part.nodes).x, y: lowest + ROW });
    },
    remove() {
      if (readOnly || !(selection.nodes.length + selection.edges.length)) return;
      edit((old) => remove(old, selection));
      select(NOTHING);
    },
  };
}
