import type { NodeTypes } from "./model/draft";

/** A docstring's first paragraph, without its code marks. */
export const plainly = (text = "") => (text.split("\n\n")[0] ?? "").replaceAll("`", "");

/** In the server's order, which puts the built-in types first. */
export function groupTypes(types: NodeTypes, search = "") {
  const wanted = search.trim().toLowerCase();
  const found = [...types.values()].filter((type) => `${type.title} ${type.kind}`.toLowerCase().includes(wanted));
  return [...new Set(found.map((type) => type.group))].map((group) => ({
    title: group.charAt(0).toUpperCase() + group.slice(1),
    types: found.filter((type) => type.group === group),
  }));
}
