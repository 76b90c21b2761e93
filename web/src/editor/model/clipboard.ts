import type { Part } from "./draft";
import { isRecord } from "./schema";

const FORMAT = "signalbox/nodes";

export const toClipboard = (part: Part) => JSON.stringify({ format: FORMAT, ...part }, null, 2);

const isStep = (node: unknown) =>
  isRecord(node) &&
  [node.id, node.position_x, node.position_y].every(Number.isFinite) &&
  [node.key, node.kind, node.title ?? "", node.note ?? ""].every((text) => typeof text === "string");

/** Nothing, for any text that did not come from an editor. */
export function fromClipboard(text: string): Part | undefined {
  try {
    const { format, nodes, edges } = JSON.parse(text);
    if (format === FORMAT && nodes.length && nodes.every(isStep) && edges.every(isRecord)) return { nodes, edges };
  } catch {
    return undefined;
  }
}
