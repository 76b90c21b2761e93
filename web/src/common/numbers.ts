import { isRounded } from "./json";

/** The seconds in each unit of time, largest first. */
export const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

const DIGITS = String.raw`(?:\d+\.?\d*|\.\d+)`;
const NUMBER = new RegExp(`^-?${DIGITS}$`);
const DURATION = new RegExp(`^${UNITS.map(([unit]) => `(?:(${DIGITS}) *${unit} *)?`).join("")}$`, "i");

export const DURATION_HINT = "Write seconds, or use the units d, h, m and s, as in 30m or 1.5h.";

/** Plain digits only. `Number` would also read "0x10", "1e3" and "". */
export function parseNumber(text: string): number | undefined {
  return NUMBER.test(text.trim()) && !isRounded(Number(text)) ? Number(text) : undefined;
}

/** The seconds in "90", "1.5h" or "1h 30m". */
export function parseDuration(text: string): number | undefined {
  const counts = DURATION.exec(text.trim())?.slice(1);
  if (!counts?.some(Boolean)) return parseNumber(text);
  const seconds = UNITS.reduce((sum, [, size], index) => sum + Number(counts[index] ?? 0) * size, 0);
  // 1.1 * 3600 is not quite 3960.
  return Number(seconds.toPrecision(15));
}

/** All of it, as in "1h 30m 5s", so that it reads back as the same number. */
export function writeDuration(seconds: number): string {
  if (seconds <= 0 || !Number.isInteger(seconds)) return `${seconds}s`;
  const counts = UNITS.map(([, size], index) => Math.floor((seconds % (UNITS[index - 1]?.[1] ?? Infinity)) / size));
  return UNITS.flatMap(([unit], index) => (counts[index] ? `${counts[index]}${unit}` : [])).join(" ");
}
