import { createContext, use } from "react";
import type { Draft, NodeTypes, Selection } from "./model/draft";

export interface Selected extends Selection {
  /** A selection box is still being drawn, so no panel opens yet. */
  inProgress?: boolean;
  /** Bring it to the middle of the canvas. */
  centre?: boolean;
}

export interface Editing {
  /** What is on screen: the user's edits, or a revision that they are looking at. */
  draft: Draft;
  /** The draft as text, once the user has paused. */
  settled?: string;
  types: NodeTypes;
  readOnly: boolean;
  workflowId?: number;
  /** For a new node. Runs know nodes by id, so that of a deleted one is never given again. */
  nextNodeId: number;
  /** Edits in quick succession on one `topic` are one step of undo. */
  edit: (change: (draft: Draft) => Draft, topic?: string) => void;
  selection: Selected;
  select: (selection: Selected | ((current: Selected) => Selected)) => void;
}

export const EditingContext = createContext<Editing | null>(null);

export function useEditing(): Editing {
  const editing = use(EditingContext);
  if (!editing) throw new Error("This belongs inside the editor.");
  return editing;
}
