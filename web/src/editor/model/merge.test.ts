import { expect, test } from "vitest";
import { covers } from "../../graph/placement";
import { diff } from "./diff";
import { type Draft, findNode, lastId, type NodeType, type Step, type Stored } from "./draft";
import { addNode, changeEdge, connect, remove, replaceNode } from "./edits";
import { type Choices, merge } from "./merge";
import { rekey } from "./references";

const type = { kind: "say", config_schema: { type: "object", properties: { text: { type: "string" } } } };
const types = new Map([["say", type as unknown as NodeType]]);
const step = (id: number, key: string, more: Partial<Step> = {}): Step => ({
  id,
  key,
  kind: "say",
  position_x: id * 280,
  position_y: 0,
  ...more,
});
const after = (node: number) => ({ node, outlet: "on_success" });
const nodes = [step(1, "a"), step(2, "b"), step(3, "c")];
const base = connect(connect({ name: "Base", nodes, edges: [] }, after(1), 2), after(2), 3);

const stored = (draft: Draft): Stored => ({ id: 1, revision: 1, lastNodeId: Math.max(3, lastId(draft.nodes)), draft });
const merged = (mine: Draft, theirs: Draft, choices?: Choices) =>
  merge(stored(base), mine, stored(theirs), types, choices);
const set = (id: number, change: Partial<Step>, draft = base) =>
  replaceNode(draft, { ...(findNode(draft, id) as Step), ...change });
const without = (id: number) => remove(base, { nodes: [id], edges: [] });
const edgesOf = (draft: Draft) =>
  draft.edges.map(
    (edge) => `${findNode(draft, edge.source_node_id)?.key}>${findNode(draft, edge.destination_node_id)?.key}`,
  );

test("edits of different nodes, settings and inputs are merged, and a move is no conflict", () => {
  const mine = { ...set(1, { title: "Mine" }), name: "Renamed", survey_vars: [{ name: "x" }] };
  const theirs = { ...set(1, { position_y: 50 }, set(2, { config: { text: "" } })), survey_vars: [{ name: "y" }] };
  const { draft, conflicts } = merged(mine, { ...theirs, sync: true });
  expect(conflicts).toEqual([]);
  expect(draft).toMatchObject({ name: "Renamed", sync: true, survey_vars: [{ name: "x" }, { name: "y" }] });
  expect(draft.nodes).toEqual([
    step(1, "a", { title: "Mine", position_y: 50 }),
    step(2, "b", { config: { text: "" } }),
    nodes[2],
  ]);
  expect(edgesOf(draft)).toEqual(["a>b", "b>c"]);
});

test("the defaults that the server writes out are no edits", () => {
  const retried = set(1, { retry: { attempts: 2 } });
  const defaults = {
    convergence_mode: "all",
    allow_failure: false,
    config: {},
    survey_inputs: [],
  } satisfies Partial<Step>;
  const echoed = set(1, { ...defaults, retry: { attempts: 2, delay_seconds: 0, backoff: 1 } });
  expect(diff(retried, { ...echoed, sync: false, survey_vars: [] })).toEqual([]);
});

test("a node that both edited is asked about field by field", () => {
  const mine = set(2, { title: "Mine", timeout_seconds: 5 });
  const theirs = set(2, { title: "Theirs", config: { text: "Hi" } });
  const { draft, conflicts } = merged(mine, theirs, { "node 2 title": "theirs" });
  expect(conflicts.map(({ field, suggested }) => [field, suggested])).toEqual([
    ["title", undefined],
    ["timeout_seconds", "mine"],
    ["config.text", "theirs"],
  ]);
  expect(draft.nodes[1]).toEqual(step(2, "b", { title: "Theirs", timeout_seconds: 5, config: { text: "Hi" } }));
});

test("two new nodes with one id, key and place both stay, and each is read by its own", () => {
  const added = (title: string) => addNode(base, step(4, "new", { title }), after(3));
  const mine = addNode(added("Mine"), step(5, "reader", { config: { text: "{{nodes.new}}" } }), after(4));
  const { draft, conflicts, rekeyed } = merged(mine, added("Theirs"));
  expect([conflicts, [...rekeyed]]).toEqual([[], [["new", "new_2"]]]);
  expect(findNode(draft, 5)).toMatchObject({ key: "new_2", title: "Mine" });
  expect(findNode(draft, 6)?.config).toEqual({ text: "{{nodes.new_2}}" });
  expect(edgesOf(draft).sort()).toEqual(["a>b", "b>c", "c>new", "c>new_2", "new_2>reader"]);
  expect(covers(findNode(draft, 4) as Step, findNode(draft, 5) as Step)).toBe(false);
});

test("my own save, whose answer was lost, adds nothing twice", () => {
  const mine = addNode(base, step(4, "new"), after(3));
  const theirs = structuredClone(mine);
  expect(merged(mine, theirs).draft).toBe(theirs);
});

test("their new reference follows my new key, and two new keys are a conflict", () => {
  const renamed = (key: string) => ({ ...base, nodes: rekey(nodes, new Map([["a", key]]), types) });
  const { draft, conflicts } = merged(renamed("first"), set(3, { config: { text: "{{nodes.a}}" } }));
  expect([conflicts, draft.nodes[2]?.config]).toEqual([[], { text: "{{nodes.first}}" }]);
  expect(merged(renamed("x"), renamed("y")).conflicts).toMatchObject([{ field: "key", mine: "x", theirs: "y" }]);
});

test.each([
  ["edited", set(2, { title: "Mine" })],
  ["renamed", set(2, { key: "bee" })],
  ["connected", addNode(base, step(4, "d"), after(2))],
])("a node that I %s and they deleted is asked about, and stays with its edges", (_, mine) => {
  expect(merged(mine, without(2)).conflicts).toMatchObject([{ id: "node 2", theirs: undefined }]);
  expect(diff(merged(mine, without(2), { "node 2": "mine" }).draft, mine)).toEqual([]);
  const { draft } = merged(mine, without(2), { "node 2": "theirs" });
  expect([findNode(draft, 2), draft.edges]).toEqual([undefined, []]);
});

test("a node that only one touched is deleted without a question", () => {
  const { draft, conflicts } = merged(without(3), set(1, { title: "Theirs" }));
  expect([conflicts, draft.nodes.length, edgesOf(draft)]).toEqual([[], 2, ["a>b"]]);
});

test("two conditions for one edge are a conflict", () => {
  const [mine, theirs] = [
    changeEdge(base, 1, { condition: "always" }),
    changeEdge(base, 1, { condition: "on_failure" }),
  ];
  expect(merged(mine, theirs).conflicts).toMatchObject([{ subject: "Edge from a to b", mine: "always" }]);
});

test("a diff names what was added, removed, changed and moved", () => {
  const changes = diff(base, set(1, { title: "First", position_y: 9 }, addNode(without(3), step(4, "d"))));
  expect(changes.map(({ subject, verb }) => `${subject} ${verb}`)).toEqual([
    "Node First changed",
    "Node d added",
    "Node c removed",
    "Edge from b to c removed",
    "1 node moved",
  ]);
  expect(changes[0]?.fields).toEqual([{ name: "title", before: undefined, after: "First" }]);
});
