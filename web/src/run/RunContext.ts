import { createContext, use } from "react";
import type { LiveNode } from "./state";
import type { RunPath } from "./useLiveRun";
import type { useSelection } from "./useSelection";

/** What the parts of the page share. It does not change as the run goes on. */
export interface RunTools extends ReturnType<typeof useSelection> {
  path: RunPath;
  mayRun: boolean;
  refresh: () => void;
  titleOf: (node: LiveNode) => string;
}

export const RunContext = createContext<RunTools | null>(null);

export function useRunTools(): RunTools {
  const tools = use(RunContext);
  if (!tools) throw new Error("This component belongs inside the run's page.");
  return tools;
}
