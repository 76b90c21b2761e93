import type { Schemas } from "../api/client";
import { same } from "../common/merge";

export interface VariableRow {
  name: string;
  type: "text" | "json";
  value: string;
}

export type SecretRow = Required<Pick<Schemas["SecretChange"], "name" | "secret" | "type">> &
  Partial<Pick<Schemas["SecretName"], "id" | "unset">>;

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g;

/** A row for each member of a JSON object. Values keep their source text: parsing would round big numbers. */
export function toRows(json = "{}"): VariableRow[] {
  const rows = new Map<string, VariableRow>();
  let [depth, start, name] = [0, 0, ""];
  for (const { 0: token, index } of json.matchAll(TOKENS)) {
    if (depth === 1 && token === ":") start = index + 1;
    else if (depth === 1 && !start && token.startsWith('"')) name = JSON.parse(token);
    else if (depth === 1 && start && (token === "," || token === "}")) {
      const value = json.slice(start, index).trim();
      rows.set(
        name,
        value.startsWith('"') ? { name, type: "text", value: JSON.parse(value) } : { name, type: "json", value },
      );
      start = 0;
    }
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
  }
  return [...rows.values()];
}

export function fromRows(rows: VariableRow[]): string {
  const members = rows.map(({ name, type, value }, index) => {
    if (rows.findIndex((row) => row.name === name) < index) throw new Error(`Two variables are named "${name}".`);
    try {
      if (type === "json") JSON.parse(value);
    } catch {
      throw new Error(`The value of "${name}" is not valid JSON.`);
    }
    return `${JSON.stringify(name)}:${type === "json" ? value : JSON.stringify(value)}`;
  });
  return `{${members.join(",")}}`;
}

/** The stored text itself, unless the rows differ from it. */
export const rewritten = (json: string | undefined, rows: VariableRow[]) =>
  same(toRows(json), rows) ? json : fromRows(rows);

/** What turns the stored secrets into the rows. A stored secret whose row has no value keeps its own. */
export function secretChanges(rows: SecretRow[], stored: Schemas["SecretName"][] = []): Schemas["SecretChange"][] {
  const deleted = stored.filter(({ id }) => !rows.some((row) => row.id === id));
  const changed = rows.filter(
    (row) =>
      row.secret || !stored.some(({ id, name, type }) => id === row.id && name === row.name && type === row.type),
  );
  return [
    ...deleted.map(({ id }) => ({ id, operation: "delete" as const })),
    ...changed.map(({ unset: _unset, ...row }) => ({
      ...row,
      operation: row.id ? ("update" as const) : ("create" as const),
    })),
  ];
}
