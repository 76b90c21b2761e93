import type { Schemas } from "../../api/client";
import { isRecord } from "../../common/json";
import type { NodeType, Step } from "./draft";

/** A JSON Schema, as far as forms read it. */
export interface Shape {
  type?: string;
  title?: string;
  description?: string;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
  items?: Shape;
  /** The schema's `default`, under a name that keeps the form from writing it. */
  "x-default"?: unknown;
  "x-on-node"?: boolean;
  "x-refers-to"?: string;
  "x-names"?: string;
  "x-expression"?: boolean;
  "x-upstream-key"?: boolean;
  "x-within"?: string;
  "x-usernames"?: boolean;
  "x-verbatim"?: boolean;
  "x-multiline"?: boolean;
  "x-duration"?: boolean;
  /** Set here, and not by the server. */
  "x-case-name"?: boolean;
}

interface Source extends Shape {
  $ref?: string;
  $defs?: Record<string, Source>;
  anyOf?: Source[];
  oneOf?: Source[];
  const?: unknown;
  default?: unknown;
}

export type Values = Record<string, unknown>;

export { isRecord };

export const mapValues = <From, To>(record: Record<string, From>, change: (value: From, name: string) => To) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));

/** "Auth Key Id" reads better as "Auth key". */
function fieldTitle(name: string, { title, "x-refers-to": resource }: Shape): string {
  const words = name.replaceAll("_", " ");
  if (title && title.toLowerCase() !== words.toLowerCase()) return title;
  const short = (resource ? words.replace(/ id$/, "") : words).replace(/\b(url|id)\b/g, (word) => word.toUpperCase());
  return short.charAt(0).toUpperCase() + short.slice(1);
}

/** Without references and nullable unions, and with each mark handed down. Any other union takes any JSON. */
function simplify(source: Source, definitions: Record<string, Source>, outer: Shape, within: string[]): Shape {
  const { $ref, anyOf, oneOf, ...own } = source;
  const choices = (anyOf ?? oneOf)?.filter((choice) => choice.type !== "null");
  if (choices?.length === 1) return simplify({ ...choices[0], ...own }, definitions, outer, within);
  if ($ref && !within.includes($ref)) {
    const { title: _title, description: _description, ...target } = definitions[$ref.split("/").pop() ?? ""] ?? {};
    return simplify({ ...target, ...own }, definitions, outer, [...within, $ref]);
  }
  const marks = { ...outer, ...Object.fromEntries(Object.entries(own).filter(([key]) => key.startsWith("x-"))) };
  const inner = (part: Source) => simplify(part, definitions, marks, within);
  const { type, title, description, required, properties, items, additionalProperties: extra } = own;
  const shape: Shape = {
    ...marks,
    type,
    title,
    description,
    required,
    enum: "const" in own ? [own.const] : own.enum,
    "x-default": own.default ?? undefined,
    items: items && inner(items),
    properties:
      properties &&
      mapValues(properties, (part, name) => {
        const field = inner(part);
        return { ...field, title: fieldTitle(name, field) };
      }),
    additionalProperties: type === "object" && !properties ? inner(isRecord(extra) ? extra : {}) : undefined,
  };
  return Object.fromEntries(Object.entries(shape).filter(([, value]) => value !== undefined));
}

/** They are what a node is about, such as an approval's message, and the rest are its options. */
function ownFieldsFirst({ properties = {}, ...shape }: Shape): Shape {
  const own = Object.entries(properties).filter(([, field]) => field["x-on-node"]);
  return { ...shape, properties: { ...Object.fromEntries(own), ...properties } };
}

const shapes = new WeakMap<NodeType, Shape>();

export function configShape(type: NodeType): Shape {
  const source: Source = type.config_schema;
  const shape = shapes.get(type) ?? ownFieldsFirst(simplify(source, source.$defs ?? {}, {}, []));
  const caseName = type.kind === "switch" && shape.properties?.cases?.items?.properties?.name;
  if (caseName) caseName["x-case-name"] = true;
  shapes.set(type, shape);
  return shape;
}

const fieldsOnNode = (shape: Shape) =>
  Object.entries(shape.properties ?? {}).flatMap(([name, field]) => (field["x-on-node"] ? name : []));

/** A node's `config`, together with the fields that are stored beside it. */
export function readConfig(node: Step, shape: Shape): Values {
  const beside = fieldsOnNode(shape).map((name) => [name, node[name as keyof Step]]);
  return { ...node.config, ...Object.fromEntries(beside.filter(([, value]) => value != null)) };
}

export function writeConfig(node: Step, shape: Shape, values: Values): Step {
  const beside = fieldsOnNode(shape);
  const kept = withoutBlanks(values, shape) as Values;
  const config = Object.fromEntries(Object.entries(kept).filter(([name]) => !beside.includes(name)));
  return { ...node, ...Object.fromEntries(beside.map((name) => [name, kept[name]])), config };
}

/** Drops what was cleared, and the groups and lists that this leaves empty. Free JSON stays as it was typed. */
function withoutBlanks(value: unknown, shape: Shape = {}): unknown {
  if (Array.isArray(value) && shape.items?.properties)
    return value.map((item) => withoutBlanks(item ?? {}, shape.items));
  if (!isRecord(value) || !shape.properties) return value;
  const entries = Object.entries(value).flatMap(([name, inner]) => {
    const field = shape.properties?.[name];
    const kept = withoutBlanks(inner, field);
    const isEmpty = typeof kept === "object" && kept !== null && !Object.keys(kept).length;
    return kept === undefined || (isEmpty && field?.type && !shape.required?.includes(name)) ? [] : [[name, kept]];
  });
  return Object.fromEntries(entries);
}

/** Changes each text in a value, knowing the field that it is in. */
export function mapTexts(value: unknown, shape: Shape, change: (text: string, shape: Shape) => string): unknown {
  if (typeof value === "string") return change(value, shape);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, shape.items ?? shape, change));
  if (!isRecord(value)) return value;
  const rest = isRecord(shape.additionalProperties) ? shape.additionalProperties : shape;
  return mapValues(value, (item, name) => mapTexts(item, shape.properties?.[name] ?? rest, change));
}

export function variableShape({ type, values }: Schemas["SurveyVar"]): Shape {
  if (type === "enum") return { type: "string", enum: values?.map((choice) => choice.value) };
  if (type === "select")
    return { type: "array", items: { type: "string", enum: values?.map((choice) => choice.value) } };
  return type === "json" ? {} : { type: type === "int" ? "integer" : "string" };
}
