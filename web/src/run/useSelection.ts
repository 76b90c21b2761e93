import { useEffect, useMemo, useRef } from "react";
import { useLocation, useNavigate, useSearchParams } from "react-router";
import { usePhone } from "../common/usePhone";

export interface Selection {
  /** A node's key. */
  node?: string;
  path?: string;
  attempt?: number;
  /** The run's own details are in the panel. */
  about?: boolean;
}

type Layer = "panel" | "task";

const hasPanel = ({ node, about }: Selection) => Boolean(node || about);

/** What is open is in the URL, so that it can be linked. What covers the run has its own entry in the history. */
export function useSelection() {
  const [search, setSearch] = useSearchParams();
  const { key, state } = useLocation();
  const navigate = useNavigate();
  const phone = usePhone();
  /** The entry that is being left. Going back takes a moment, in which a second click must not go further. */
  const leaving = useRef<string>(undefined);
  useEffect(() => {
    if (leaving.current !== key) leaving.current = undefined;
  }, [key]);
  return useMemo(() => {
    const number = (name: string) => Number(search.get(name)) || undefined;
    const selected: Selection = {
      node: search.get("node") ?? undefined,
      path: search.get("path") ?? undefined,
      attempt: number("attempt"),
      about: search.has("about"),
    };
    const show = (wanted: Selection & { task?: number }, opens?: Layer) => {
      const given = Object.entries(wanted).filter(([, value]) => value);
      const entry = opens ? { state: { opens } } : { replace: true, state };
      setSearch(Object.fromEntries(given.map(([name, value]) => [name, String(value)])), entry);
    };
    const close = (layer: Layer, rest: Selection) => {
      if (state?.opens !== layer) return show(rest);
      if (leaving.current !== key) navigate(-1);
      leaving.current = key;
    };
    const select = (selection: Selection) => {
      if (hasPanel(selection)) show(selection, phone && !hasPanel(selected) ? "panel" : undefined);
      else close("panel", {});
    };
    return {
      selected,
      taskId: number("task") ?? null,
      select,
      /** For a selection that the user did not make, which Back must not have to undo. */
      replace: (selection: Selection) => show(selection),
      openTask: (task?: number | null) => (task ? show({ ...selected, task }, "task") : close("task", selected)),
    };
  }, [search, setSearch, key, state, navigate, phone]);
}
