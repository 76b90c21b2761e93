import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { createContext, use, useMemo, useState } from "react";
import { api, ask, type Schemas } from "../../api/client";
import { useProject } from "../../api/queries";
import type { Draft } from "../model/draft";
import { ABOUT_A_DRAFT } from "../queries";

export type Scenario = Omit<Schemas["SimulationRequest"], "workflow">;
export type Topic = "failures" | "verdicts" | "outputs";

/** What the server must be told, since it would otherwise have to guess. */
interface Needs {
  question: string;
  field: Topic;
  place: string;
}

interface Simulating {
  scenario: Scenario;
  setScenario: (scenario: Scenario) => void;
  /** `undefined` takes back what was said. */
  tell: (topic: Topic, place: string, value: unknown) => void;
  result?: Schemas["Simulation"];
  /** How often each key ran. */
  times: Map<string, number>;
  needs?: Needs;
  error: Error | null;
  isStale: boolean;
}

/** It has a value only while the simulation is open. */
export const SimulationContext = createContext<Simulating | undefined>(undefined);

export function useSimulation(): Simulating {
  const simulating = use(SimulationContext);
  if (!simulating) throw new Error("No simulation is open.");
  return simulating;
}

/** Simulates `workflow`, a draft as text, each time that it or the scenario changes. The scenario outlasts closing. */
export function useSimulating(workflow: string | undefined, workflowId?: number): Simulating | undefined {
  const { id, params } = useProject();
  const [scenario, setScenario] = useState<Scenario>({});
  const { data, error, isPlaceholderData } = useQuery({
    ...ABOUT_A_DRAFT,
    queryKey: ["project", id, "draft", "simulation", workflowId, workflow, scenario],
    placeholderData: keepPreviousData,
    queryFn: workflow
      ? async ({ signal }): Promise<Pick<Simulating, "result" | "needs">> => {
          const draft: Draft = JSON.parse(workflow);
          // The value of an input that has been renamed or removed has no field in which to clear it.
          const declared = new Set(draft.survey_vars?.map(({ name }) => name));
          const inputs = Object.fromEntries(
            Object.entries(scenario.inputs ?? {}).filter(([name]) => declared.has(name)),
          );
          const body = { ...scenario, inputs, workflow: { ...draft, id: workflowId } };
          const call = api.POST("/api/project/{project_id}/workflows/simulate", { params, body, signal });
          const refusal = (await call.catch(() => undefined))?.error as { needs?: Needs } | undefined;
          return refusal?.needs ? { needs: refusal.needs } : { result: await ask(call) };
        }
      : skipToken,
  });
  const isOpen = !!workflow;
  return useMemo(() => {
    if (!isOpen) return undefined;
    const tell: Simulating["tell"] = (topic, place, value) =>
      setScenario((old) => {
        const others = Object.entries(old[topic] ?? {}).filter(([name]) => name !== place);
        return { ...old, [topic]: Object.fromEntries(value === undefined ? others : [...others, [place, value]]) };
      });
    const times = new Map<string, number>();
    for (const { key } of data?.result?.steps ?? []) times.set(key, (times.get(key) ?? 0) + 1);
    return { scenario, setScenario, tell, times, ...data, error, isStale: isPlaceholderData };
  }, [isOpen, scenario, data, error, isPlaceholderData]);
}

export const placeOf = ({ path, attempt }: Schemas["SimulatedStep"]) => (attempt > 1 ? `${path}@${attempt}` : path);
