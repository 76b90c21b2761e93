import type { Draft, NodeTypes, Step } from "./draft";
import { asExpression } from "./keys";
import { configShape, mapTexts, readConfig, type Shape, type Values, writeConfig } from "./schema";

type Renamed = ReadonlyMap<string, string>;

const WORD = String.raw`[\p{L}\p{N}_]+`;
const NAME = String.raw`[\p{L}\p{N}_\-]+`;
/** Matched last, so that what is inside one is stepped over. */
const STRING = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
const START = String.raw`(?<![\w.])`;

function changeTexts(nodes: Step[], types: NodeTypes, change: (text: string, field: Shape) => string): Step[] {
  return nodes.map((node) => {
    const type = types.get(node.kind);
    if (!type) return node;
    const shape = configShape(type);
    const before = readConfig(node, shape);
    const after = mapTexts(before, shape, change);
    return JSON.stringify(after) === JSON.stringify(before) ? node : writeConfig(node, shape, after as Values);
  });
}

/** Rewrites a field's placeholders or its expression, for new names under the variable that the pattern `parent` matches. */
function following(parent: string, renamed: Renamed) {
  const placeholder = new RegExp(String.raw`(\{\{\s*(?:${parent})(?:\.|\[["']))(${NAME})`, "gu");
  const forms = [
    String.raw`${START}has\(\s*(${parent})\s*\.\s*(${WORD})\s*\)`,
    String.raw`${START}(${parent})(?:\s*\.\s*(${WORD})|\[\s*["'](${NAME})["']\s*\])`,
    String.raw`["'](${NAME})["']\s+in\s+(${parent})(?![\w.[])`,
  ];
  const expression = new RegExp([...forms, STRING].join("|"), "gu");

  function inExpression(whole: string, ...groups: string[]) {
    const [tested, had, root, dotted, quoted, sought, holder] = groups;
    const name = renamed.get(had ?? dotted ?? quoted ?? sought ?? "");
    if (!name) return whole;
    if (root) return asExpression([root, name]);
    if (!tested) return `"${name}" in ${holder}`;
    const path = asExpression([tested, name]);
    // `has` takes no brackets.
    return path.endsWith("]") ? `("${name}" in ${tested})` : `has(${path})`;
  }

  return (text: string, field: Shape) => {
    if (field["x-expression"]) return text.replace(expression, inExpression);
    if (field["x-verbatim"]) return text;
    return text.replace(placeholder, (_, start, name) => start + (renamed.get(name) ?? name));
  };
}

/** Gives nodes new keys, and makes the placeholders and expressions that read them follow. */
export function rekey(nodes: Step[], renamed: Renamed, types: NodeTypes): Step[] {
  if (!renamed.size) return nodes;
  const follow = following("nodes|errors|scopes|jobsMapByNodeKey", renamed);
  const keyed = nodes.map((node) => (renamed.has(node.key) ? { ...node, key: renamed.get(node.key) as string } : node));
  return changeTexts(keyed, types, (text, field) =>
    field["x-upstream-key"] ? (renamed.get(text) ?? text) : follow(text, field),
  );
}

/** The one name that an edit has replaced in a list. A change of order or of length replaces none. */
export function renamedIn(before: string[], after: string[]): [from: string, to: string] | undefined {
  const index = before.length === after.length ? before.findIndex((name) => !after.includes(name)) : -1;
  const [from, to] = [before[index], after[index]];
  return from && to && !before.includes(to) ? [from, to] : undefined;
}

/** When an input is renamed, the nodes that read it follow. */
export function setInputs(draft: Draft, survey_vars: NonNullable<Draft["survey_vars"]>, types: NodeTypes): Draft {
  const namesOf = (survey: Draft["survey_vars"] = []) => survey.map(({ name }) => name);
  const renaming = renamedIn(namesOf(draft.survey_vars), namesOf(survey_vars));
  if (!renaming) return { ...draft, survey_vars };
  const [from, to] = renaming;
  const nodes = changeTexts(draft.nodes, types, following("inputs", new Map([renaming]))).map((node) => {
    const links = node.survey_inputs?.map((link) =>
      link.workflow_var === from ? { ...link, workflow_var: to } : link,
    );
    return links ? { ...node, survey_inputs: links } : node;
  });
  return { ...draft, survey_vars, nodes };
}

/** Its edges follow, and so does what reads the opener's result: a switch's is a label, and a parallel's is by label. */
export function renameBranch(draft: Draft, opener: Step, from: string, to: string, types: NodeTypes): Draft {
  const edges = draft.edges.map((edge) =>
    edge.source_node_id === opener.id && edge.branch === from ? { ...edge, branch: to } : edge,
  );
  const result = String.raw`(?:nodes|jobsMapByNodeKey)(?:\.${opener.key}|\[["']${opener.key}["']\])`;
  if (opener.kind !== "switch")
    return { ...draft, edges, nodes: changeTexts(draft.nodes, types, following(result, new Map([[from, to]]))) };
  const compared = [
    String.raw`(?<=${START}${result}\s*(?:[=!]=|in\s*\[[^\]]*?)\s*)["'](${NAME})["']`,
    String.raw`["'](${NAME})["'](?=\s*[=!]=\s*${result}(?![\w.[]))`,
  ];
  const label = new RegExp([...compared, STRING].join("|"), "gu");
  const follow = (whole: string, right?: string, left?: string) => ((right ?? left) === from ? `"${to}"` : whole);
  const nodes = changeTexts(draft.nodes, types, (text, field) =>
    field["x-expression"] ? text.replace(label, follow) : text,
  );
  return { ...draft, edges, nodes };
}
