import { expect, test } from "vitest";
import { merge } from "./merge";

const rows = (values: Record<string, number>) => Object.entries(values).map(([name, value]) => ({ name, value }));

test("edits to different fields and rows are all kept", () => {
  const base = { name: "old", active: true, rows: rows({ a: 1, b: 1, c: 1 }) };
  const mine = { ...base, name: "new", rows: rows({ a: 2, c: 1, d: 1 }) };
  const theirs = { ...base, active: false, rows: rows({ a: 1, b: 1, e: 1 }) };
  const merged = { name: "new", active: false, rows: rows({ a: 2, d: 1, e: 1 }) };
  expect(merge(base, mine, theirs)).toEqual({ merged, clashes: [] });
});

test("where both changed the same thing, mine is kept and theirs is reported", () => {
  const mine = { tags: ["x"], rows: rows({ a: 2, b: 2 }) };
  expect(merge({ tags: [], rows: rows({ a: 1, b: 1 }) }, mine, { tags: ["y"], rows: rows({ a: 3 }) })).toEqual({
    merged: mine,
    clashes: [
      { path: ["tags"], theirs: ["y"] },
      { path: ["rows", "a", "value"], theirs: 3 },
      { path: ["rows", "b"], theirs: undefined },
    ],
  });
});
