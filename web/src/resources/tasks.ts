import { useSearchParams } from "react-router";

/** How often to read a list of tasks again. A quiet one still learns of tasks that others start. */
export const refreshEvery = (tasks: ({ end?: string | null } | null | undefined)[]) =>
  tasks.some((task) => task && !task.end) ? 1000 : 15_000;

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
