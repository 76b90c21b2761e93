import { counted } from "../../common/counted";
import type { Draft } from "./draft";
import { differing, isReordered, isSame, itemsOf } from "./items";

export interface Change {
  id: string;
  subject: string;
  verb: "added" | "removed" | "changed" | "moved" | "reordered";
  fields: { name: string; before: unknown; after: unknown }[];
}

export function diff(before: Draft, after: Draft): Change[] {
  const [old, now] = [itemsOf(before), itemsOf(after)];
  const changes: Change[] = [];
  let moved = 0;
  for (const [id, { subject }] of new Map([...now, ...old, ...now])) {
    const [was, is] = [old.get(id), now.get(id)];
    const fields = differing(was, is).map((name) => ({ name, before: was?.fields[name], after: is?.fields[name] }));
    if (!was || !is) changes.push({ id, subject, verb: is ? "added" : "removed", fields });
    else if (fields.length) changes.push({ id, subject, verb: "changed", fields });
    if (was && is && !isSame(was.position, is.position)) moved++;
  }
  for (const [kind, subject] of [["input", "Inputs"] as const, ["edge", "Edges"] as const])
    if (isReordered(kind, old, now)) changes.push({ id: kind, subject, verb: "reordered", fields: [] });
  if (moved) changes.push({ id: "moved", subject: counted(moved, "node"), verb: "moved", fields: [] });
  return changes;
}
