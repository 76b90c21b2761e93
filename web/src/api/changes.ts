import { same } from "../common/merge";

/** The body of a PUT: only the fields that differ from what was read, and what they were, for the server to check. */
export function changesOf<Fields extends object>(fields: Fields, read: object): Fields {
  const [next, previous] = [fields, read] as [Record<string, unknown>, Record<string, unknown>];
  const names = Object.keys(next).filter((name) => !same(next[name], previous[name]));
  const pick = (from: typeof next) => Object.fromEntries(names.map((name) => [name, from[name] ?? null]));
  return { ...pick(next), previous: pick(previous) } as Fields;
}
