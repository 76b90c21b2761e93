import { useHotkeys, useWindowEvent } from "@mantine/hooks";
import { useRef } from "react";
import type { Point } from "../../graph/layout";
import { useEditing } from "../context";
import { fromClipboard, toClipboard } from "../model/clipboard";
import { NOTHING } from "../model/draft";
import { useSelectionActions } from "./useSelectionActions";

const CAPTURE = { capture: true };

const isInField = ({ target }: Event) =>
  target instanceof Element && !!target.closest("input, textarea, [role=dialog], [role=menu]");

/** Whether the user last clicked or tabbed into a panel. The focus is no guide: it is lost when its control goes. */
function useIsInPanel() {
  const panel = useRef<Element>(null);
  function note({ target }: Event) {
    // A dropdown is drawn in a portal, and belongs to what opened it.
    if (target instanceof Element && !target.closest("[data-portal]")) panel.current = target.closest("aside");
  }
  useWindowEvent("pointerdown", note, CAPTURE);
  useWindowEvent("focusin", note, CAPTURE);
  return () => !!panel.current?.isConnected;
}

/** Nodes go through the system's clipboard, so they can be pasted in another workflow or tab. */
export function useShortcuts(pastePoint: () => Point) {
  const { draft, select } = useEditing();
  const actions = useSelectionActions();
  const isInPanel = useIsInPanel();
  const isElsewhere = (event: Event) => isInField(event) || isInPanel();
  const onCanvas = (act: () => void) => (event: Event) => isElsewhere(event) || act();

  useHotkeys([
    ["Delete", onCanvas(actions.remove)],
    ["Backspace", onCanvas(actions.remove)],
    ["mod+D", onCanvas(actions.duplicate)],
    ["mod+A", onCanvas(() => select({ nodes: draft.nodes.map((node) => node.id), edges: [] }))],
    ["Escape", (event) => isInField(event) || select(NOTHING)],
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
