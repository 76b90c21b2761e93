import { useSearchParams } from "react-router";

/** The task whose dialog is open. It is in the URL, so that it can be linked to. */
export function useOpenTask() {
  const [search, setSearch] = useSearchParams();
  return {
    taskId: Number(search.get("t")) || null,
    link: (taskId: number) => `?t=${taskId}`,
    open: (taskId: number) => setSearch({ t: String(taskId) }),
    close: () => setSearch({}, { replace: true }),
  };
}
