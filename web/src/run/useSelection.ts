import { useMemo } from "react";
import { useSearchParams } from "react-router";

export interface Selection {
  /** A node's key. */
  node?: string;
  path?: string;
  attempt?: number;
  /** The run's own details are in the panel. */
  about?: boolean;
}

/** What is open is in the URL, so that it can be linked. */
export function useSelection() {
  const [search, setSearch] = useSearchParams();
  return useMemo(() => {
    const number = (name: string) => Number(search.get(name)) || undefined;
    const selected: Selection = {
      node: search.get("node") ?? undefined,
      path: search.get("path") ?? undefined,
      attempt: number("attempt"),
      about: search.has("about"),
    };
    const show = (wanted: Selection & { task?: number }) => {
      const given = Object.entries(wanted).filter(([, value]) => value);
      setSearch(Object.fromEntries(given.map(([name, value]) => [name, String(value)])), { replace: true });
    };
    return {
      selected,
      taskId: number("task") ?? null,
      select: (selection: Selection) => show(selection),
      openTask: (task?: number | null) => show({ ...selected, task: task ?? undefined }),
    };
  }, [search, setSearch]);
}
