import { expect, test } from "vitest";
import type { Artifacts } from "../../task/artifacts";
import { ANYTHING } from "../forms/codecs";
import { fromClipboard, toClipboard } from "./clipboard";
import { type Draft, move, type NodeType, outline, type Step } from "./draft";
import { canConnect, insertNode, partOf, paste, reconfigure } from "./edits";
import { advance, type History } from "./history";
import { asPlaceholder, uniqueKey } from "./keys";
import { outputsAlong } from "./outputs";
import { rekey, renameBranch, setInputs } from "./references";
import { configShape, readConfig, writeConfig } from "./schema";

const type: NodeType = {
  kind: "sample",
  title: "Sample",
  group: "core",
  description: "",
  waits: false,
  config_schema: {
    type: "object",
    $defs: { Options: { type: "object", properties: { depth: { type: "integer", default: 1 } } } },
    properties: {
      note: { type: "string", "x-on-node": true, "x-verbatim": true },
      text: { type: "string" },
      rule: { anyOf: [{ type: "string" }, { type: "null" }], "x-expression": true, "x-verbatim": true },
      limit: { type: "array", items: { type: "string" }, default: [] },
      options: { $ref: "#/$defs/Options" },
      anything: {},
    },
  },
};
const types = new Map([[type.kind, type]]);
const step = (id: number, key: string, more: Partial<Step> = {}): Step => ({
  id,
  key,
  kind: "sample",
  position_x: 0,
  position_y: 0,
  ...more,
});
const edge = { id: 1, source_node_id: 1, destination_node_id: 7 };
const draft: Draft = {
  name: "Sample",
  nodes: [step(1, "a"), step(7, "b", { config: { text: "{{nodes.a.x}}" } })],
  edges: [edge],
};

test("keys are readable and unique", () => {
  expect(uniqueKey("déployer (prod)!", new Set())).toBe("deployer_prod");
  expect(uniqueKey("task_2", new Set(["task", "task_2"]))).toBe("task_3");
  expect(uniqueKey("部署", new Set())).toBe("node");
});

test("a new key reaches placeholders and expressions, and no other text", () => {
  const config = { text: "{{ nodes.a.x }} {{nodes.ab}} nodes.a", rule: `nodes.a.ok && errors['a'] != "nodes.a"` };
  const [node] = rekey([step(2, "b", { config, note: "{{nodes.a}}" })], new Map([["a", "my-key"]]), types);
  expect(node?.note).toBe("{{nodes.a}}");
  expect(node?.config).toEqual({
    text: "{{ nodes.my-key.x }} {{nodes.ab}} nodes.a",
    rule: `nodes["my-key"].ok && errors["my-key"] != "nodes.a"`,
  });
});

test("a key that a dot cannot name goes in brackets", () => {
  expect(asPlaceholder(["nodes", "my-key", "host.name", "a b"])).toBe(`{{nodes.my-key["host.name"]["a b"]}}`);
  const [node] = rekey([step(2, "b", { config: { text: `{{nodes["a"].x}}` } })], new Map([["a", "c"]]), types);
  expect(node?.config).toEqual({ text: `{{nodes["c"].x}}` });
});

test("only what is set is written, each field in its place", () => {
  const shape = configShape(type);
  const values = { note: "Hello", limit: [], options: { depth: undefined }, anything: [], unknown: 1 };
  const node = writeConfig(step(1, "a"), shape, values);
  expect(node.config).toEqual({ anything: [], unknown: 1 });
  expect(readConfig(node, shape)).toEqual({ note: "Hello", anything: [], unknown: 1 });
});

test("any value survives being written in a text box", () => {
  for (const value of ["", "word", "5", 5, "true", null, [1], { a: "{{inputs.a}}" }, "{{inputs.a}}", "9".repeat(20)])
    expect(ANYTHING.read(ANYTHING.write(value))).toEqual(value);
});

test("copies get new ids and keys, and read each other", () => {
  const part = fromClipboard(toClipboard(partOf(draft, [1, 7])));
  const { nodes, edges } = paste(draft, part ?? { nodes: [], edges: [] }, 8, { x: 0, y: 200 }, types);
  expect(nodes.slice(2)).toMatchObject([
    { id: 8, key: "a_2" },
    { id: 9, key: "b_2", config: { text: "{{nodes.a_2.x}}" } },
  ]);
  expect(edges).toEqual([edge, { id: 2, source_node_id: 8, destination_node_id: 9 }]);
  for (const text of ["words", "null", '{"format": "signalbox/nodes", "nodes": [{}], "edges": []}'])
    expect(fromClipboard(text)).toBeUndefined();
});

test("an edge may not repeat another or close a cycle", () => {
  expect(canConnect(draft, { node: 1, outlet: "on_success" }, 7)).toBe(false);
  expect(canConnect(draft, { node: 1, outlet: "on_failure" }, 7)).toBe(true);
  expect(canConnect(draft, { node: 7, outlet: "always" }, 1)).toBe(false);
});

test("a node put into an edge leaves its inputs and rank with the destination", () => {
  const mapped = { ...edge, condition: "always", input_mode: "explicit" } as const;
  expect(insertNode({ ...draft, edges: [mapped] }, step(8, "c"), mapped).edges).toEqual([
    { id: 1, source_node_id: 8, destination_node_id: 7, condition: "on_success", input_mode: "explicit" },
    { id: 2, source_node_id: 1, destination_node_id: 8, condition: "always" },
  ]);
});

test("a branch follows the name of its case, but not a change of order", () => {
  const named = (...names: string[]) =>
    step(1, "a", { kind: "switch", config: { cases: names.map((name) => ({ name })) } });
  const before = { ...draft, nodes: [named("eu", "us")], edges: [{ ...edge, branch: "eu" }] };
  expect(reconfigure(before, named("europe", "us"), types).edges[0]?.branch).toBe("europe");
  expect(reconfigure(before, named("us", "eu"), types).edges[0]?.branch).toBe("eu");
});

test("what reads an opener's result follows a label", () => {
  const follow = (kind: string, config: Step["config"]) => {
    const opener = step(1, "a", { kind });
    return renameBranch({ ...draft, nodes: [opener, step(7, "b", { config })] }, opener, "eu", "west", types).nodes[1];
  };
  const rule = `nodes.a == 'eu' || "eu" != nodes["a"] || nodes.a in ["us", "eu"] || nodes.ab == "eu"`;
  expect(follow("switch", { rule })?.config).toEqual({
    rule: `nodes.a == "west" || "west" != nodes["a"] || nodes.a in ["us", "west"] || nodes.ab == "eu"`,
  });
  expect(follow("parallel", { text: "{{nodes.a.eu}} {{nodes.b.eu}}", rule: "nodes.a.eu" })?.config).toEqual({
    text: "{{nodes.a.west}} {{nodes.b.eu}}",
    rule: "nodes.a.west",
  });
});

test("a renamed input is followed by placeholders, expressions and links, and a removed one is not", () => {
  const config = {
    text: `{{inputs.zone}} {{ inputs["zone"].x }} {{inputs.zone_2}} {{nodes.zone}}`,
    rule: `has(inputs.zone) && "zone" in inputs && inputs.zone != "inputs.zone" && x.inputs.zone`,
  };
  const nodes = [step(1, "a", { config, survey_inputs: [{ var: "zone", workflow_var: "zone" }] })];
  const before = { ...draft, survey_vars: [{ name: "zone" }, { name: "zone_2" }], nodes };
  expect(setInputs(before, [{ name: "my-zone" }, { name: "zone_2" }], types).nodes[0]).toMatchObject({
    survey_inputs: [{ var: "zone", workflow_var: "my-zone" }],
    config: {
      text: `{{inputs.my-zone}} {{ inputs["my-zone"].x }} {{inputs.zone_2}} {{nodes.zone}}`,
      rule: `("my-zone" in inputs) && "my-zone" in inputs && inputs["my-zone"] != "inputs.zone" && x.inputs.zone`,
    },
  });
  expect(setInputs(before, [{ name: "zone_2" }], types).nodes).toBe(nodes);
});

test("a move gives the server nothing new to check", () => {
  expect(outline(move(draft, new Map([[1, { x: 5, y: 5 }]])))).toBe(outline(draft));
});

test("typing is undone from one pause to the next", () => {
  const typed = (name: string, time: number) => ({ change: (old: Draft) => ({ ...old, name }), topic: "name", time });
  const start: History = { past: [], draft, future: [] };
  const history = [typed("R", 0), typed("Re", 200), typed("Red", 5000)].reduce(advance, start);
  expect(history.past.map(({ name }) => name)).toEqual(["Sample", "Re"]);
  expect(advance(advance(history, "undo"), "redo").draft.name).toBe("Red");
});

test("outputs pass through every node but a task, with those that were not captured", () => {
  const nodes = [step(1, "early", { kind: "task" }), step(2, "plan", { kind: "task" }), step(3, "gate")];
  const link = (id: number) => ({ id, source_node_id: id, destination_node_id: id + 1 });
  const planned = { values: { host: "web1" }, skipped: { password: "sensitive" } };
  const byNode = new Map([
    [1, { values: { early: 1 }, skipped: {} }],
    [2, planned],
  ] as [number, Artifacts][]);
  expect(outputsAlong({ ...draft, nodes, edges: [1, 2, 3].map(link) }, link(3), byNode)).toEqual(planned);
});
