import { covers } from "../../graph/placement";
import { diff } from "./diff";
import type { Draft, NodeTypes, Stored } from "./draft";
import { fitIn } from "./edits";
import { differing, draftFrom, type Item, type Items, isReordered, isSame, itemsOf } from "./items";
import { keyMaker, keysOf } from "./keys";
import { rekey } from "./references";
import type { Values } from "./schema";

export type Side = "mine" | "theirs";
export type Choices = Record<string, Side>;

/** Something that both people edited. */
export interface Conflict {
  id: string;
  subject: string;
  /** Without one, a side has deleted the whole item, and the other's value is what it changed there. */
  field?: string;
  mine: unknown;
  theirs: unknown;
  /** The side that changed this field, if only one did. */
  suggested?: Side;
}

export interface Merged {
  draft: Draft;
  conflicts: Conflict[];
  /** My keys that had to change, because they took the same. */
  rekeyed: ReadonlyMap<string, string>;
}

interface Three<Value> {
  base: Value;
  mine: Value;
  theirs: Value;
}

const each = <From, To>({ base, mine, theirs }: Three<From>, change: (value: From) => To): Three<To> => ({
  base: change(base),
  mine: change(mine),
  theirs: change(theirs),
});

/** The side to take, unless both changed it in different ways. */
function changer({ base, mine, theirs }: Three<unknown>): Side | undefined {
  if (isSame(mine, base) || isSame(mine, theirs)) return "theirs";
  return isSame(theirs, base) ? "mine" : undefined;
}

/** Both number their new nodes from the same id, so mine move up past theirs. */
function renumbered(base: Stored, mine: Draft, theirs: Stored): Draft {
  const [own, other] = [itemsOf(mine), itemsOf(theirs.draft)];
  // As after a save whose answer was lost.
  const isSaved = (id: number) => isSame(own.get(`node ${id}`), other.get(`node ${id}`));
  const idOf = (id: number) => (id <= base.lastNodeId || isSaved(id) ? id : id + theirs.lastNodeId - base.lastNodeId);
  const edges = mine.edges.map((edge) => ({
    ...edge,
    source_node_id: idOf(edge.source_node_id),
    destination_node_id: idOf(edge.destination_node_id),
  }));
  return { ...mine, nodes: mine.nodes.map((node) => ({ ...node, id: idOf(node.id) })), edges };
}

/** The ids of a kind in the order of the side that reordered them, with the other's new ones after their neighbours. */
function order(kind: Item["kind"], { base, mine, theirs }: Three<Items>): string[] {
  const idsOf = (items: Items) => [...items].flatMap(([id, item]) => (item.kind === kind ? id : []));
  const [lead, rest] = isReordered(kind, base, mine) ? [mine, theirs] : [theirs, mine];
  const [ids, others] = [idsOf(lead), idsOf(rest)];
  for (const [index, id] of others.entries())
    if (!lead.has(id)) ids.splice(ids.indexOf(others[index - 1] ?? "") + 1, 0, id);
  return ids;
}

const endsOf = ({ kind, identity }: Item) => (kind === "edge" ? Object.values(identity).map((id) => `node ${id}`) : []);

function combine(drafts: Three<Draft>, types: NodeTypes, choices: Choices) {
  const conflicts: Conflict[] = [];
  function ask(conflict: Conflict): Side {
    conflicts.push(conflict);
    return choices[conflict.id] ?? conflict.suggested ?? "mine";
  }

  // Keys are settled first, so that one side's references follow the other's renames.
  const keys = each(drafts, ({ nodes }) => new Map(nodes.map(({ id, key }) => [id, key])));
  const settled = new Map<number, string | undefined>();
  for (const [id, old] of keys.base) {
    const key = each(keys, (byId) => byId.get(id) ?? old);
    const { mine, theirs } = key;
    settled.set(id, key[changer(key) ?? ask({ id: `key ${id}`, subject: `Node ${old}`, field: "key", mine, theirs })]);
  }
  const items = each(drafts, (draft) => {
    const renamed = draft.nodes.map(({ id, key }) => [key, settled.get(id) ?? key] as const);
    return itemsOf({
      ...draft,
      nodes: rekey(draft.nodes, new Map(renamed.filter(([from, to]) => from !== to)), types),
    });
  });

  function editedByBoth(id: string, base: Item | undefined, mine: Item, theirs: Item): Item {
    const versions = { base, mine, theirs };
    const side = changer(each(versions, (item) => item?.fields));
    const fields = { ...versions[side ?? "theirs"].fields };
    for (const field of side ? [] : differing(mine, theirs)) {
      const value = each(versions, (item) => item?.fields[field]);
      const about = { id: `${id} ${field}`, subject: (base ?? mine).subject, field };
      fields[field] = value[ask({ ...about, mine: value.mine, theirs: value.theirs, suggested: changer(value) })];
    }
    return {
      ...mine,
      fields,
      position: versions[changer(each(versions, (item) => item?.position)) ?? "mine"].position,
    };
  }

  /** The nodes that one side deleted and that stay, with the side that kept them. */
  const rescued = new Map<string, Side>();
  function deletedByOne(id: string, base: Item, keeper: Side): Item | undefined {
    const kept = items[keeper].get(id) as Item;
    const edits: Values = Object.fromEntries(differing(base, kept).map((name) => [name, kept.fields[name]]));
    const node = Number(base.identity.id);
    if (keys[keeper].get(node) !== keys.base.get(node)) edits.key = kept.fields.key;
    const edges = [...items[keeper]].filter(
      ([edgeId, edge]) => endsOf(edge).includes(id) && differing(items.base.get(edgeId), edge).length,
    );
    if (edges.length) edits.edges = edges.map(([, edge]) => edge.subject).join(", ");
    if (!Object.keys(edits).length) return undefined;
    if (ask({ id, subject: base.subject, mine: undefined, theirs: undefined, [keeper]: edits }) !== keeper) return;
    rescued.set(id, keeper);
    return kept;
  }

  const merged: Items = new Map();
  function mergeItem(id: string): Item | undefined {
    const { base, mine, theirs } = each(items, (side) => side.get(id));
    const ends = endsOf((mine ?? theirs) as Item);
    if (ends.some((end) => !merged.has(end))) return undefined;
    const keeper = ends.map((end) => rescued.get(end)).find(Boolean);
    if (keeper) return items[keeper].get(id);
    if (mine && theirs) return editedByBoth(id, base, mine, theirs);
    return base ? deletedByOne(id, base, mine ? "mine" : "theirs") : (mine ?? theirs);
  }
  for (const kind of ["setting", "input", "node", "edge"] as const)
    for (const id of order(kind, items)) {
      const item = mergeItem(id);
      if (item) merged.set(id, item);
    }
  return { draft: draftFrom([...merged.values()]), conflicts };
}

/** My edits of `base`, on top of their revision. A conflict that has no choice or suggestion goes my way. */
export function merge(base: Stored, edited: Draft, theirs: Stored, types: NodeTypes, choices: Choices = {}): Merged {
  const mine = renumbered(base, edited, theirs);
  const combined = (own: Draft) => combine({ base: base.draft, mine: own, theirs: theirs.draft }, types, choices);
  const first = combined(mine);
  const [seen, fresh] = [new Set<string>(), keyMaker([...keysOf(mine), ...keysOf(theirs.draft)])];
  const rekeyed = new Map<string, string>();
  for (const { key } of first.draft.nodes) seen.has(key) ? rekeyed.set(key, fresh(key)) : seen.add(key);
  let { draft, conflicts } = rekeyed.size ? combined({ ...mine, nodes: rekey(mine.nodes, rekeyed, types) }) : first;

  const theirNew = theirs.draft.nodes.filter(({ id }) => id > base.lastNodeId);
  for (const node of draft.nodes)
    if (node.id > theirs.lastNodeId && theirNew.some((other) => covers(node, other)))
      draft = fitIn(draft, node.id, { x: node.position_x, y: node.position_y });
  return { draft: diff(theirs.draft, draft).length ? draft : theirs.draft, conflicts, rekeyed };
}
