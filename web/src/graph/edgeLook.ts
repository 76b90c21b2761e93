import type { GraphEdge } from "./shape";

export interface EdgeLook {
  /** None for `on_success`, which is most edges. */
  label?: string;
  /** For CSS. */
  color: string;
  /** For `stroke-dasharray`. */
  dash?: string;
}

export function edgeLook({ branch, condition }: Pick<GraphEdge, "branch" | "condition">): EdgeLook {
  if (branch) return { label: branch, color: "var(--mantine-color-violet-5)" };
  if (condition === "on_failure") return { label: "on failure", color: "var(--mantine-color-red-6)", dash: "6 4" };
  if (condition === "always") return { label: "always", color: "var(--mantine-color-blue-6)", dash: "2 4" };
  return { color: "var(--mantine-color-teal-7)" };
}
