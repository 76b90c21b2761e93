import { useQueryClient } from "@tanstack/react-query";
import type { SyntheticEvent } from "react";
import { useAction } from "../../common/useAction";

/** Submits a form. Everything on screen is then read again, because a name can show on many pages. */
export function useSave<Result>(save: () => Promise<Result>, onSaved?: (result: Result) => void) {
  const client = useQueryClient();
  const mutation = useAction({
    mutationFn: save,
    meta: { inline: true },
    // Its closure may hold a secret.
    gcTime: 0,
    async onSuccess(result) {
      // Waited for, or the next edit could begin from what was there before.
      await client.invalidateQueries();
      onSaved?.(result);
    },
  });
  function onSubmit(event: SyntheticEvent) {
    event.preventDefault();
    mutation.mutate();
  }
  return { onSubmit, error: mutation.error, saving: mutation.isPending };
}
