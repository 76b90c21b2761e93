declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** Parsing has rounded it, or may have. */
export const isRounded = (value: unknown) => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** As `JSON.parse`, but a number that would be rounded, such as a long id, keeps its digits for `JSON.stringify`. */
export function parseExactly(text: string): unknown {
  return JSON.parse(text, (_, value, context?: { source: string }) =>
    isRounded(value) && context ? JSON.rawJSON(context.source) : value,
  );
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Text as it is, and any other value as JSON. */
export const asText = (value: unknown) =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
