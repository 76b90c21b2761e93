import type { Draft, NodeTypes, Step } from "./draft";
import { configShape, mapTexts, readConfig, type Values, writeConfig } from "./schema";

const IDENTIFIER = /^[A-Za-z_]\w*$/;
const PLAIN_STEP = /^[^\s.{}[\]]+$/;
const IN_PLACEHOLDER = /(\{\{\s*(?:nodes|errors|scopes|jobsMapByNodeKey)(?:\.|\[["']))([\w-]+)/g;
// The last two choices step over string literals.
const IN_EXPRESSION =
  /(?<![\w.])(nodes|errors|scopes)(?:\.(\w+)|\[["']([\w-]+)["']\])|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g;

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

/** Gives nodes new keys, and makes the placeholders and expressions that read them follow. */
export function rekey(nodes: Step[], renamed: ReadonlyMap<string, string>, types: NodeTypes): Step[] {
  const inExpression = (whole: string, root: string, dotted?: string, quoted?: string) => {
    const key = renamed.get(dotted ?? quoted ?? "");
    return key ? asExpression([root, key]) : whole;
  };
  const inPlaceholder = (_: string, start: string, key: string) => start + (renamed.get(key) ?? key);
  return nodes.map((old) => {
    const key = renamed.get(old.key);
    const node = key ? { ...old, key } : old;
    const type = types.get(node.kind);
    if (!type) return node;
    const shape = configShape(type);
    const before = readConfig(node, shape);
    const after = mapTexts(before, shape, (text, field) => {
      if (field["x-upstream-key"]) return renamed.get(text) ?? text;
      if (field["x-expression"]) return text.replace(IN_EXPRESSION, inExpression);
      return field["x-verbatim"] ? text : text.replace(IN_PLACEHOLDER, inPlaceholder);
    });
    return JSON.stringify(after) === JSON.stringify(before) ? node : writeConfig(node, shape, after as Values);
  });
}
