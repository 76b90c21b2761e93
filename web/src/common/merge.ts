import { isRecord } from "./json";

type Values = Record<string, unknown>;

/** Equal as JSON is, but a field that is null is the same as one that is absent. */
export function same(one: unknown, other: unknown): boolean {
  if (Array.isArray(one) && Array.isArray(other))
    return one.length === other.length && one.every((item, index) => same(item, other[index]));
  if (isRecord(one) && isRecord(other))
    return Object.keys({ ...one, ...other }).every((name) => same(one[name], other[name]));
  return (one ?? null) === (other ?? null);
}

/** Something that two people changed in different ways. */
export interface Clash {
  path: string[];
  theirs: unknown;
}

/** A list's rows by their ids or names, if each has its own. */
function byIdentity(rows: unknown): Map<unknown, Values> | undefined {
  if (!Array.isArray(rows) || !rows.every(isRecord)) return undefined;
  const found = new Map(rows.map((row) => [row.id ?? row.name, row]));
  return found.size === rows.length && !found.has(undefined) ? found : undefined;
}

/** Both people's edits of `base`, field by field and row by row. Where they clash, `mine` is kept. */
export function merge<Value>(base: Value, mine: Value, theirs: Value): { merged: Value; clashes: Clash[] } {
  const clashes: Clash[] = [];

  function combine(base: unknown, mine: unknown, theirs: unknown, path: string[]): unknown {
    if (same(mine, base)) return theirs;
    if (same(theirs, base) || same(theirs, mine)) return mine;
    if (isRecord(mine) && isRecord(theirs)) {
      const old = isRecord(base) ? base : {};
      const names = Object.keys({ ...mine, ...theirs });
      return Object.fromEntries(
        names.map((name) => [name, combine(old[name], mine[name], theirs[name], [...path, name])]),
      );
    }
    const [old, own, other] = [base ?? [], mine, theirs].map(byIdentity);
    if (old && own && other) {
      return [...new Set([...own.keys(), ...other.keys()])].flatMap((key) => {
        const name = String((own.get(key) ?? other.get(key))?.name || key);
        return combine(old.get(key), own.get(key), other.get(key), [...path, name]) ?? [];
      });
    }
    clashes.push({ path, theirs });
    return mine;
  }

  return { merged: combine(base, mine, theirs, []) as Value, clashes };
}
