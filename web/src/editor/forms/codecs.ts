import { asText, isRounded } from "../../common/json";
import { DURATION_HINT, parseDuration, parseNumber, writeDuration } from "../../common/numbers";
import type { Shape } from "../model/schema";

/** How a value is written in a text box, and read back. Empty text is no value. */
export interface Codec {
  write: (value: unknown) => string;
  read: (text: string) => unknown;
}

function asJson(text: string): unknown {
  try {
    const value = JSON.parse(text);
    // As a number, a long id or the version 1.10 would silently change.
    return isRounded(value) || (typeof value === "number" && String(value) !== text.trim()) ? undefined : value;
  } catch {
    return undefined;
  }
}

export const TEXT: Codec = {
  write: asText,
  read: (text) => text || undefined,
};

/** JSON where the text is JSON, and otherwise the text itself, so that words and placeholders need no quotes. */
export const ANYTHING: Codec = {
  write(value) {
    if (typeof value === "string" && value && asJson(value) === undefined) return value;
    const compact = JSON.stringify(value) ?? "";
    return compact.length > 40 ? JSON.stringify(value, null, 2) : compact;
  },
  read(text) {
    const value = asJson(text);
    return value === undefined ? text || undefined : value;
  },
};

/** Other text is kept, because it may be a placeholder. The server refuses it if it is not. */
const numeric = (parse: (text: string) => number | undefined, write: (value: number) => string): Codec => ({
  write: (value) => (typeof value === "number" ? write(value) : asText(value)),
  read: (text) => parse(text) ?? TEXT.read(text),
});

const NUMBER = numeric(parseNumber, String);
const DURATION = numeric(parseDuration, writeDuration);

export function codecOf({ type, "x-duration": isDuration }: Shape): Codec {
  if (isDuration) return DURATION;
  if (type === "integer" || type === "number") return NUMBER;
  return type === "string" ? TEXT : ANYTHING;
}

/** What is amiss with a box's text, if anything. */
export function doubtAbout(text: string, shape: Shape): string | undefined {
  const value = codecOf(shape).read(text);
  if (!shape.type && /^\s*(\[|\{(?!\{))/.test(text) && value === text)
    return "This is not valid JSON, so it counts as text.";
  if (value === undefined || text.includes("{")) return undefined;
  if (shape["x-duration"] && typeof value !== "number") return DURATION_HINT;
  if (shape.type === "integer" && !Number.isInteger(value)) return "This is not a whole number.";
  if (shape.type === "number" && typeof value !== "number") return "This is not a number.";
}
