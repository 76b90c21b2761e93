import type { Schemas } from "../api/client";

export interface Artifacts {
  values: Record<string, unknown>;
  /** The reason for each name that was not captured. */
  skipped: Record<string, string>;
}

export function artifactsOf(task?: Schemas["Task"] | null): Artifacts {
  return { values: {}, skipped: {}, ...JSON.parse(task?.artifacts ?? "{}") };
}
