import { notifications } from "@mantine/notifications";
import { useQueryClient } from "@tanstack/react-query";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { api, ask, Refusal } from "../api/client";
import { useProject } from "../api/queries";
import { commitNames, useIsTypingName } from "../common/NameInput";
import { useAction } from "../common/useAction";
import { reportRefused } from "../common/validity";
import { BLANK, type Draft, lastId, type NodeTypes, type Stored, storedOf } from "./model/draft";
import { type Merged, merge } from "./model/merge";
import { fetchWorkflow, isGone, useRevisions } from "./queries";

/** Someone else's revision, while the user looks at it and settles its conflicts. */
export interface Review {
  theirs: Stored;
  thenSave: boolean;
}

export type Saving = ReturnType<typeof useSaving>;

/** `onMerged` puts a draft that has someone else's edits into the editor. */
export function useSaving(draft: Draft, first: Stored | undefined, types: NodeTypes, onMerged: (draft: Draft) => void) {
  const { id: project_id, params } = useProject();
  const client = useQueryClient();
  const [stored, setStored] = useState(first);
  const [review, setReview] = useState<Review>();
  const revisions = useRevisions(stored?.id);
  const isDeleted = isGone(revisions.error);
  // The user can go on editing while a request is under way.
  const latest = useRef(draft);
  useLayoutEffect(() => {
    latest.current = draft;
  });

  function take(theirs: Stored, merged: Merged) {
    latest.current = merged.draft;
    onMerged(merged.draft);
    setStored(theirs);
    setReview(undefined);
    if (merged.draft === theirs.draft) return;
    const keys = Array.from(
      merged.rekeyed,
      ([from, to]) => ` Your node "${from}" is now "${to}", as its key was taken.`,
    );
    notifications.show({ message: `Your edits are merged with revision ${theirs.revision}.${keys.join("")}` });
  }

  /** Without a revision to save over, it is a new workflow. */
  async function send(over: Stored | undefined): Promise<void> {
    const sent = latest.current;
    const lastNodeId = Math.max(over?.lastNodeId ?? 0, lastId(sent.nodes));
    if (!over) {
      const { id, revision } = await ask(api.POST("/api/project/{project_id}/workflows", { params, body: sent }));
      return setStored({ id, revision, lastNodeId, draft: sent });
    }
    const { id, revision } = over;
    try {
      await ask(
        api.PUT("/api/project/{project_id}/workflows/{workflow_id}", {
          params: { path: { project_id, workflow_id: id } },
          body: { ...sent, id, project_id, revision },
        }),
      );
      setStored({ id, revision: revision + 1, lastNodeId, draft: sent });
    } catch (error) {
      // A banner then says that it has been deleted.
      if (isGone(error) && isGone((await revisions.refetch()).error)) return;
      if (!(error instanceof Refusal && error.status === 409)) throw error;
      const theirs = storedOf(await fetchWorkflow(project_id, id));
      if (theirs.revision === revision) throw error;
      const merged = merge(over, latest.current, theirs, types);
      if (merged.conflicts.length) return setReview({ theirs, thenSave: true });
      take(theirs, merged);
      if (merged.draft !== theirs.draft) await send(theirs);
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
  const look = useAction({
    mutationFn: (id: number) => fetchWorkflow(project_id, id),
    onSuccess: (workflow) => setReview({ theirs: storedOf(workflow), thenSave: false }),
  });

  const storedText = useMemo(() => stored && JSON.stringify(stored.draft), [stored]);
  const isChanged = useMemo(
    () => (storedText ? JSON.stringify(draft) !== storedText : draft !== BLANK),
    [draft, storedText],
  );
  const newest = revisions.data?.[0]?.number ?? 0;
  return {
    stored,
    review,
    isDeleted,
    isPending,
    isDirty: useIsTypingName() || isChanged,
    /** The number of a revision that someone else has saved since. */
    newer: stored && !isPending && !isDeleted && newest > stored.revision ? newest : undefined,
    save() {
      commitNames();
      if (!reportRefused()) mutate(isDeleted ? undefined : stored);
    },
    startReview: () => stored && look.mutate(stored.id),
    cancelReview: () => setReview(undefined),
    finishReview({ theirs, thenSave }: Review, merged: Merged) {
      take(theirs, merged);
      if (thenSave && merged.draft !== theirs.draft) mutate(theirs);
    },
  };
}
