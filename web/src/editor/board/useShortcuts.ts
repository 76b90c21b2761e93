import { useHotkeys, useWindowEvent } from "@mantine/hooks";
import type { Point } from "../../graph/layout";
import { useEditing } from "../context";
import { fromClipboard, toClipboard } from "../model/clipboard";
import { NOTHING } from "../model/draft";
import { useSelectionActions } from "./useSelectionActions";

const isElsewhere = ({ target }: Event) =>
  target instanceof Element && !!target.closest("input, textarea, [role=dialog], [role=menu]");

/** Nodes go through the system's clipboard, so they can be pasted in another workflow or tab. */
export function useShortcuts(pastePoint: () => Point) {
  const { draft, select } = useEditing();
  const actions = useSelectionActions();
  const onCanvas = (act: () => void) => (event: Event) => isElsewhere(event) || act();

  useHotkeys([
    ["Delete", onCanvas(actions.remove)],
    ["Backspace", onCanvas(actions.remove)],
    ["mod+D", onCanvas(actions.duplicate)],
    ["mod+A", onCanvas(() => select({ nodes: draft.nodes.map((node) => node.id), edges: [] }))],
    ["Escape", onCanvas(() => select(NOTHING))],
  ]);

  function copy(event: ClipboardEvent): boolean {
    const part = actions.selected();
    if (isElsewhere(event) || getSelection()?.toString() || !part.nodes.length) return false;
    event.clipboardData?.setData("text/plain", toClipboard(part));
    event.preventDefault();
    return true;
  }

  useWindowEvent("copy", copy);
  useWindowEvent("cut", (event) => copy(event) && actions.remove());
  useWindowEvent("paste", (event) => {
    const part = !isElsewhere(event) && fromClipboard(event.clipboardData?.getData("text/plain") ?? "");
    if (part) actions.insert(part, pastePoint());
  });
}
