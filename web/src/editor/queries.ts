import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { api, ask, Refusal } from "../api/client";
import { useProject } from "../api/queries";
import { useUsers } from "../people/users";
import { useItems } from "../resources/collections";
import { type Artifacts, artifactsOf } from "../task/artifacts";
import { useEditing } from "./context";
import { type Draft, outline, type Step, type Stored } from "./model/draft";
import type { Origin } from "./model/edits";
import { branchOf, NEW_BRANCH } from "./model/outlets";

/** An answer about one state of a draft is of no use once the draft has changed. */
export const ABOUT_A_DRAFT = { gcTime: 0, retry: false, refetchOnWindowFocus: false };

export interface Problem {
  severity: "error" | "warning";
  message: string;
  node?: number;
  edge?: number;
}

export function useProblems(settled: string | undefined, workflowId: number | undefined) {
  const { id, params, may } = useProject();
  return useQuery({
    ...ABOUT_A_DRAFT,
    queryKey: ["project", id, "draft", "problems", workflowId, settled],
    // A template may have been put right in another tab.
    refetchOnWindowFocus: true,
    placeholderData: keepPreviousData,
    queryFn: settled
      ? async ({ signal }): Promise<Problem[]> => {
          const draft: Draft = JSON.parse(settled);
          const body = { ...draft, id: workflowId };
          const answer = await ask(
            // A guest may not send a draft, and has none but what is saved.
            may.runTasks || !workflowId
              ? api.POST("/api/project/{project_id}/workflows/validate", { params, body, signal })
              : api.GET("/api/project/{project_id}/workflows/{workflow_id}/problems", {
                  params: { path: { project_id: id, workflow_id: workflowId } },
                  signal,
                }),
          );
          return answer.problems.map(({ severity = "error", message, node_id, edge_index }) => ({
            severity,
            message,
            node: node_id ?? undefined,
            edge: draft.edges[edge_index ?? -1]?.id,
          }));
        }
      : skipToken,
  });
}

/** Why each type that cannot go after `from`, or at the root, cannot. Where the server cannot tell, all can. */
export function useUnavailable(workflow: string | undefined, from?: Origin): ReadonlyMap<string, string> {
  const { id, params } = useProject();
  const branch = from && (from.outlet === NEW_BRANCH ? NEW_BRANCH : branchOf(from.outlet));
  const { data = [] } = useQuery({
    ...ABOUT_A_DRAFT,
    queryKey: ["project", id, "draft", "available", from?.node, branch, workflow],
    placeholderData: keepPreviousData,
    queryFn: workflow
      ? ({ signal }) => {
          const body = { workflow: JSON.parse(workflow), node_id: from?.node, branch };
          return ask(api.POST("/api/project/{project_id}/workflows/available-types", { params, body, signal }));
        }
      : skipToken,
  });
  return new Map(data.filter((type) => !type.available).map((type) => [type.kind, type.why ?? "Not available here."]));
}

export function useVariables(node: number, branch?: string) {
  const { id, params } = useProject();
  const workflow = outline(useEditing().draft);
  return useQuery({
    ...ABOUT_A_DRAFT,
    queryKey: ["project", id, "draft", "variables", node, branch, workflow],
    queryFn: () => {
      const body = { workflow: JSON.parse(workflow), node_id: node, branch };
      return ask(api.POST("/api/project/{project_id}/workflows/variables", { params, body }));
    },
  });
}

export function useTemplateOf(node?: Step) {
  return useItems("templates")?.find((template) => template.id === node?.template_id);
}

/** By node, the outputs of the tasks of the workflow's last run. */
export function useLastOutputs(): ReadonlyMap<number, Artifacts> | undefined {
  const { id: project_id } = useProject();
  const { workflowId: workflow_id } = useEditing();
  return useQuery({
    queryKey: ["project", project_id, "draft", "last-outputs", workflow_id],
    staleTime: 10_000,
    queryFn: workflow_id
      ? async () => {
          const path = { project_id, workflow_id };
          const [last] = await ask(
            api.GET("/api/project/{project_id}/workflows/{workflow_id}/runs", {
              params: { path, query: { limit: 1 } },
            }),
          );
          if (!last) return new Map();
          const { nodes } = await ask(
            api.GET("/api/project/{project_id}/workflows/{workflow_id}/runs/{run_id}", {
              params: { path: { ...path, run_id: last.id } },
            }),
          );
          return new Map(nodes.map(({ node, task }) => [node.id ?? 0, artifactsOf(task)]));
        }
      : skipToken,
  }).data;
}

export function fetchWorkflow(project_id: number, workflow_id: number) {
  return ask(
    api.GET("/api/project/{project_id}/workflows/{workflow_id}", { params: { path: { project_id, workflow_id } } }),
  );
}

const WATCH_MS = 5000;

/** Newest first. An open editor keeps asking, to learn of other people's saves. */
export function useRevisions(workflow_id: number | undefined) {
  const { id: project_id } = useProject();
  return useQuery({
    queryKey: ["project", project_id, "workflows", workflow_id, "revisions"],
    refetchInterval: ({ state }) => !isGone(state.error) && WATCH_MS,
    queryFn: workflow_id
      ? () =>
          ask(
            api.GET("/api/project/{project_id}/workflows/{workflow_id}/revisions", {
              params: { path: { project_id, workflow_id } },
            }),
          )
      : skipToken,
  });
}

export const isGone = (error: unknown) => error instanceof Refusal && error.status === 404;

/** Who saved the revisions after `base`, up to `last`. */
export function useAuthors(base: Stored, last: number): string {
  const users = useUsers().data;
  const saves = useRevisions(base.id).data?.filter(({ number }) => number > base.revision && number <= last) ?? [];
  const names = saves.map((save) => {
    const user = users?.find(({ id }) => id === save.created_by_user_id);
    return user ? user.fullName || user.username : "Someone";
  });
  return new Intl.ListFormat("en").format(new Set(names.reverse())) || "Someone";
}
