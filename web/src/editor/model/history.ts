import type { Draft } from "./draft";

const DEPTH = 200;
const PAUSE_MS = 1000;

export interface History {
  past: Draft[];
  draft: Draft;
  future: Draft[];
  last?: { topic?: string; time: number };
}

/** `restart` forgets the past, which lacks the edits that were merged in: an undo would take them back unseen. */
export type Action =
  "undo" | "redo" | { restart: Draft } | { change: (draft: Draft) => Draft; topic?: string; time: number };

/** Edits on one topic with no pause between them, such as the letters of a word, are undone together. */
export function advance(history: History, action: Action): History {
  const { past, draft, future, last } = history;
  if (action === "undo") {
    const previous = past.at(-1);
    return previous ? { past: past.slice(0, -1), draft: previous, future: [draft, ...future] } : history;
  }
  if (action === "redo") {
    const [next, ...rest] = future;
    return next ? { past: [...past, draft], draft: next, future: rest } : history;
  }
  if ("restart" in action) return { past: [], draft: action.restart, future: [] };
  const { change, topic, time } = action;
  const changed = change(draft);
  if (changed === draft) return history;
  const continues = topic && last?.topic === topic && time - last.time < PAUSE_MS;
  return { past: continues ? past : [...past.slice(-DEPTH), draft], draft: changed, future: [], last: { topic, time } };
}
