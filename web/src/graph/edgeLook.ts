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
  if (branch) return { label: branch, color: "var(--mantine-color-violet-outline)" };
  if (condition === "on_failure")
    return { label: "on failure", color: "var(--mantine-color-red-outline)", dash: "6 4" };
  if (condition === "always") return { label: "always", color: "var(--mantine-color-blue-outline)", dash: "2 4" };
  return { color: "var(--mantine-color-teal-outline)" };
}
