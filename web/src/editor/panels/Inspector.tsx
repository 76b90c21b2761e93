import { useEditing } from "../context";
import { findNode, type Stored } from "../model/draft";
import { SimulationPanel } from "../simulation/SimulationPanel";
import { EdgePanel } from "./EdgePanel";
import { NodePanel } from "./NodePanel";
import { RevisionsPanel } from "./RevisionsPanel";
import { SettingsPanel } from "./SettingsPanel";
import { ShortcutsPanel } from "./ShortcutsPanel";

/** A panel that is about no one node or edge. */
export type Sheet = "settings" | "revisions" | "shortcuts" | "simulation";

interface Props {
  sheet?: Sheet;
  onCloseSheet: () => void;
  shown?: Stored;
  onLook: (at: Stored) => void;
}

export function Inspector({ sheet, onCloseSheet, shown, onLook }: Props) {
  const { draft, selection } = useEditing();
  if (sheet === "simulation") return <SimulationPanel onClose={onCloseSheet} />;
  if (!selection.inProgress && selection.nodes.length + selection.edges.length === 1) {
    const node = findNode(draft, selection.nodes[0]);
    if (node) return <NodePanel key={node.id} node={node} />;
    const edge = draft.edges.find(({ id }) => id === selection.edges[0]);
    if (edge) return <EdgePanel key={edge.id} edge={edge} />;
  }
  if (sheet === "settings") return <SettingsPanel onClose={onCloseSheet} />;
  if (sheet === "shortcuts") return <ShortcutsPanel onClose={onCloseSheet} />;
  return sheet === "revisions" && shown && <RevisionsPanel shown={shown} onLook={onLook} onClose={onCloseSheet} />;
}
