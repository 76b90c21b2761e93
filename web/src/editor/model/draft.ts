import type { Schemas } from "../../api/client";
import { COLUMN, layout } from "../../graph/layout";
import { placeMissing } from "../../graph/placement";

export type NodeType = Schemas["ShownNodeType"];
export type NodeTypes = ReadonlyMap<string, NodeType>;
export type Step = Schemas["Node"] &
  Required<Pick<Schemas["Node"], "id" | "key" | "kind" | "position_x" | "position_y">>;
/** Its id only tells it from the others while it is edited. The order of `edges` is what counts. */
export type Link = Schemas["Edge"] & { id: number };

export interface Draft extends Omit<Schemas["Draft"], "nodes" | "edges"> {
  name: string;
  nodes: Step[];
  edges: Link[];
}

/** A revision as the server has it. */
export interface Stored {
  id: number;
  revision: number;
  /** The highest id that a node of the workflow has ever had. */
  lastNodeId: number;
  draft: Draft;
}

export interface Part {
  nodes: Step[];
  edges: Link[];
}

export interface Selection {
  nodes: number[];
  edges: number[];
}

export const NOTHING: Selection = { nodes: [], edges: [] };
export const BLANK: Draft = { name: "Untitled workflow", nodes: [], edges: [] };

export const SETTINGS = [
  "name",
  "description",
  "start_version",
  "sync",
  "max_active_runs",
  "notify",
  "allow_direct_start",
] as const;

export const lastId = (parts: { id: number }[]) => parts.reduce((most, part) => Math.max(most, part.id), 0);
export const isNote = (node: { kind?: string }) => node.kind === "note";
export const nameOf = (node?: Step) => node?.title || node?.key || "";
export const findNode = (draft: Part, id?: number | null) => draft.nodes.find((node) => node.id === id);

export function storedOf(workflow: Schemas["ShownWorkflow"]): Stored {
  const { id, revision, last_node_id: lastNodeId, name, survey_vars } = workflow;
  const nodes = (workflow.nodes ?? []).map(
    ({ workflow_template_id: _, ...node }) => ({ kind: "task", position_x: 0, position_y: 0, ...node }) as Step,
  );
  const edges = (workflow.edges ?? []).map(({ workflow_template_id: _, ...edge }, index) => ({
    ...edge,
    id: index + 1,
  }));
  const settings = Object.fromEntries(SETTINGS.map((setting) => [setting, workflow[setting]]));
  const draft = { ...settings, name, survey_vars, nodes, edges };
  const points = placeMissing(nodes, edges);
  return { id, revision, lastNodeId, draft: points ? move(draft, points) : tidy(draft) };
}

/** Notes take no part in the flow, and go in a row above it. */
export function tidy(draft: Draft): Draft {
  const points = layout(
    draft.nodes.filter((node) => !isNote(node)),
    draft.edges,
    // Their handles are on the underside of the opener.
    { branchesBelow: true },
  );
  for (const [index, note] of draft.nodes.filter(isNote).entries()) points.set(note.id, { x: index * COLUMN, y: -160 });
  return move(draft, points);
}

export function move(draft: Draft, points: ReadonlyMap<number, { x: number; y: number }>): Draft {
  const nodes = draft.nodes.map((node) => {
    const point = points.get(node.id);
    return point ? { ...node, position_x: Math.round(point.x), position_y: Math.round(point.y) } : node;
  });
  return { ...draft, nodes };
}

/** All that the server's opinion depends on, as text that a move leaves the same. */
export function outline(draft: Draft): string {
  return JSON.stringify({ ...draft, nodes: draft.nodes.map(({ position_x: _x, position_y: _y, ...node }) => node) });
}
