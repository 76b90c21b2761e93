import type { Schemas } from "../api/client";

/** Milliseconds between refreshes of a list: short while any of its runs is unfinished. */
export function pollEvery(runs: (Schemas["Run"] | null | undefined)[] = []): number {
  return runs.some((run) => run && !run.end) ? 2000 : 10_000;
}
