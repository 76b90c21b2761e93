import { expect, test } from "vitest";
import { PLAIN, parseLine } from "./ansi";
import { LogBuffer, LogSearch, WIDEST } from "./LogBuffer";

function logOf(lines: string[], limits?: { lines: number; characters: number }) {
  const log = new LogBuffer(limits);
  for (const line of lines) log.append(line);
  return log;
}

test("a style lasts until it is reset, across lines", () => {
  const log = logOf(["\x1b[1;31mone", "two\x1b[m", "three"]);
  expect(log.lines.map((line) => line.style)).toEqual([{}, { bold: true, color: "red" }, {}]);
});

test.each([
  ["92", { color: "green" }],
  ["104", { background: "blue" }],
  ["38;5;196;4", { color: "red", underline: true }],
  ["38;2;0;0;90", { color: "blue" }],
  ["38:2::250:250:250", { color: "white" }],
])("the code %s is one of our colours", (code, style) => {
  expect(parseLine(`\x1b[${code}mx`, PLAIN).spans).toEqual([{ text: "x", style }]);
});

test.each([
  ["10%\r50%\r100%", "100%"],
  ["done\r", "done"],
  ["old\x1b[2K\x1b[1Gnew", "new"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07\x1b(B\x1b[?25l", "link"],
  ["a\tb\x07\x1b", "a\tb"],
])("%j shows as %j", (raw, text) => {
  expect(logOf([raw]).lines[0]?.text).toBe(text);
});

test("a huge line is searched whole, and drawn in part", () => {
  const log = logOf([`${"x".repeat(WIDEST)}needle`]);
  expect([log.widest, new LogSearch(log, "needle").matches()]).toEqual([WIDEST, [0]]);
});

test("an unfinished line gives way to the next, also in a search", () => {
  const log = logOf(["start"]);
  const search = new LogSearch(log, "50");
  log.append("50%", { unfinished: true });
  expect([search.matches().length, search.matches().length]).toEqual([1, 1]);
  log.append("50%\r100%");
  expect([log.lines.map(({ text }) => text), search.matches()]).toEqual([["start", "100%"], []]);
});

test("a huge log keeps its end", () => {
  const numbers = Array.from({ length: 1000 }, (_, number) => String(number));
  for (const limits of [
    { lines: 100, characters: 1e6 },
    { lines: 1e6, characters: 300 },
  ]) {
    const log = logOf(numbers, limits);
    expect(log.lines.length).toBeLessThanOrEqual(100);
    expect([log.total, log.lines[0]?.text, log.lines.at(-1)?.text]).toEqual([1000, String(log.dropped), "999"]);
  }
});

test("search is literal, sees through colours, and follows the log", () => {
  const log = logOf(["A.\x1b[31mb", "axb"], { lines: 10, characters: 1e6 });
  const search = new LogSearch(log, "a.b");
  expect(search.matches()).toEqual([0]);
  for (const line of [..."12345678", "a.b"]) log.append(line);
  expect(search.matches()).toEqual([10]);
});
