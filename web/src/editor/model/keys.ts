import type { Draft } from "./draft";

const IDENTIFIER = /^[A-Za-z_]\w*$/;
const PLAIN_STEP = /^[^\s.{}[\]]+$/;

/** Makes keys that differ from these and each other. With underscores, so that an expression can write one after a dot. */
export function keyMaker(existing: Iterable<string>) {
  const taken = new Set(existing);
  // Counting goes on where it stopped, or a paste would count through all its earlier copies for each node.
  const counts = new Map<string, number>();
  return (wish: string): string => {
    const plain = wish
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .replace(/[^\w-]+/g, "_");
    let key = plain.slice(0, 56).replace(/^_+|_+$/g, "") || "node";
    const stem = key.replace(/_\d+$/, "");
    let count = counts.get(stem) ?? 2;
    while (taken.has(key)) key = `${stem}_${count++}`;
    counts.set(stem, count);
    taken.add(key);
    return key;
  };
}

export const uniqueKey = (wish: string, taken: ReadonlySet<string>) => keyMaker(taken)(wish);

export const keysOf = (draft: Draft) => new Set(draft.nodes.map((node) => node.key));

/** A key goes in brackets where a dot before it would not do. */
const joined = (path: string[], plain: RegExp) =>
  path.reduce((text, name) => (plain.test(name) ? `${text}.${name}` : `${text}[${JSON.stringify(name)}]`));

export const asPath = (path: string[]) => joined(path, PLAIN_STEP);

export const asPlaceholder = (path: string[]) => `{{${asPath(path)}}}`;

export const asExpression = (path: string[]) => joined(path, IDENTIFIER);
