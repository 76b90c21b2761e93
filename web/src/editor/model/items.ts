import { type Draft, type Link, nameOf, SETTINGS, type Step } from "./draft";
import { branchOf, outletOf } from "./outlets";
import { isRecord, type Values } from "./schema";

/** A setting, an input, a node or an edge, in the form in which drafts are compared. */
export interface Item {
  kind: "setting" | "input" | "node" | "edge";
  /** What the user knows it as. */
  subject: string;
  /** What makes it the same item in another draft. */
  identity: Values;
  /** Those that are set, with a node's `config.url` as one field. */
  fields: Values;
  position?: Pick<Step, "position_x" | "position_y">;
}

/** By identity, in the draft's order. */
export type Items = Map<string, Item>;

const GROUPS = ["config", "task_params", "retry"];
/** The server writes these out, and the forms leave them unset. */
const DEFAULTS: Values = { convergence_mode: "all", "retry.delay_seconds": 0, "retry.backoff": 1 };

const sorted = (_: string, value: unknown) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

export const isSame = (one: unknown, other: unknown) =>
  one === other || JSON.stringify(one, sorted) === JSON.stringify(other, sorted);

function isSet([name, value]: [string, unknown]): boolean {
  // In these, false or an empty list is a value.
  if (name.startsWith("config.") || name === "default_value") return value !== undefined;
  return value !== DEFAULTS[name] && (Array.isArray(value) ? value.length > 0 : !!value);
}

function flat(values: object): Values {
  const entries = Object.entries(values).flatMap(([name, value]): [string, unknown][] =>
    GROUPS.includes(name)
      ? Object.entries(value ?? {}).map(([inner, held]) => [`${name}.${inner}`, held])
      : [[name, value]],
  );
  return Object.fromEntries(entries.filter(isSet));
}

function nested(fields: Values): Values {
  const values: Values = {};
  for (const [name, value] of Object.entries(fields)) {
    const group = GROUPS.find((one) => name.startsWith(`${one}.`));
    if (group) values[group] = { ...(values[group] as Values), [name.slice(group.length + 1)]: value };
    else values[name] = value;
  }
  return values;
}

export function itemsOf(draft: Draft): Items {
  const items: Items = new Map();
  function add(item: Item) {
    // Two edges can join the same nodes.
    let id = `${item.kind} ${Object.values(item.identity)}`;
    while (items.has(id)) id += "+";
    items.set(id, item);
  }

  for (const name of SETTINGS)
    add({ kind: "setting", subject: "Settings", identity: { name }, fields: flat({ [name]: draft[name] }) });
  for (const { name, ...input } of draft.survey_vars ?? [])
    add({ kind: "input", subject: `Input ${name}`, identity: { name }, fields: flat(input) });
  const names = new Map(draft.nodes.map((node) => [node.id, nameOf(node)]));
  for (const { id, position_x, position_y, ...node } of draft.nodes) {
    const position = { position_x, position_y };
    add({ kind: "node", subject: `Node ${names.get(id)}`, identity: { id }, fields: flat(node), position });
  }
  for (const edge of draft.edges) {
    const { source_node_id, destination_node_id } = edge;
    add({
      kind: "edge",
      subject: `Edge from ${names.get(source_node_id)} to ${names.get(destination_node_id)}`,
      identity: { source_node_id, destination_node_id },
      fields: {
        condition: outletOf(edge),
        ...(edge.input_mode === "explicit" && { input_mappings: edge.input_mappings ?? [] }),
      },
    });
  }
  return items;
}

export function draftFrom(items: Item[]): Draft {
  const all = (kind: Item["kind"]) => items.filter((item) => item.kind === kind);
  const whole = ({ identity, fields, position }: Item) => ({ ...identity, ...nested(fields), ...position });
  const edges = all("edge").map(({ identity, fields: { condition, input_mappings } }, index) => {
    const branch = branchOf(condition as string);
    const inputs = input_mappings ? { input_mode: "explicit", input_mappings } : {};
    return { id: index + 1, ...identity, ...(branch ? { branch } : { condition }), ...inputs } as Link;
  });
  const settings = Object.assign({ name: "" }, ...all("setting").map(({ fields }) => fields));
  return { ...settings, survey_vars: all("input").map(whole), nodes: all("node").map(whole), edges };
}

/** The names of the fields in which two versions of an item differ. */
export const differing = (one?: Item, other?: Item) =>
  Object.keys({ ...one?.fields, ...other?.fields }).filter((name) => !isSame(one?.fields[name], other?.fields[name]));

/** Whether the items of a kind that both have are in another order. Of two edges into a node, the first wins. */
export function isReordered(kind: Item["kind"], before: Items, after: Items): boolean {
  const shared = (items: Items) => [...items.keys()].filter((id) => before.get(id)?.kind === kind && after.has(id));
  return !isSame(shared(before), shared(after));
}
