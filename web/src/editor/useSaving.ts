import { useQueryClient } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, ask, Refusal, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { useAction } from "../common/useAction";
import { reportRefused } from "../common/validity";
import { BLANK, type Draft, draftOf } from "./model/draft";
import { fetchWorkflow } from "./queries";

/** A revision as the server has it. */
export interface Stored {
  id: number;
  revision: number;
  draft: Draft;
}

export const storedOf = (workflow: Schemas["ShownWorkflow"]): Stored => ({
  id: workflow.id,
  revision: workflow.revision,
  draft: draftOf(workflow),
});

export type Saving = ReturnType<typeof useSaving>;

export function useSaving(draft: Draft, first: Stored | undefined) {
  const { id: project_id, params } = useProject();
  const client = useQueryClient();
  const [stored, setStored] = useState(first);
  /** What someone else saved in the meantime. */
  const [conflict, setConflict] = useState<Stored>();

  function settle(on: Stored) {
    setStored(on);
    setConflict(undefined);
  }

  async function send(over: Stored | undefined) {
    if (!over) {
      const { id, revision } = await ask(api.POST("/api/project/{project_id}/workflows", { params, body: draft }));
      return settle({ id, revision, draft });
    }
    const { id, revision } = over;
    try {
      await ask(
        api.PUT("/api/project/{project_id}/workflows/{workflow_id}", {
          params: { path: { project_id, workflow_id: id } },
          body: { ...draft, id, project_id, revision },
        }),
      );
      settle({ id, revision: revision + 1, draft });
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409)) throw error;
      setConflict(storedOf(await fetchWorkflow(project_id, id)));
    }
  }

  const { mutate, isPending } = useAction({
    mutationFn: send,
    onSuccess: () =>
      void client.invalidateQueries({
        queryKey: ["project", project_id],
        predicate: ({ queryKey }) => queryKey[2] !== "draft",
      }),
  });
  const storedText = useMemo(() => stored && JSON.stringify(stored.draft), [stored]);
  const isDirty = useMemo(
    () => (storedText ? JSON.stringify(draft) !== storedText : draft !== BLANK),
    [draft, storedText],
  );
  return { stored, conflict, isDirty, isPending, settle, save: (over = stored) => reportRefused() || mutate(over) };
}
