import { expect, test } from "vitest";
import { fromRows, secretChanges, toRows } from "./variables";

test("values that are not touched keep their type and every digit", () => {
  const json = '{"a":"1","b":1.0,"c":12345678901234567890,"d":{"x": [1, "},:"]},"e:\\"":null,"f":"two\\nlines"}';
  expect(toRows(json).map((row) => row.type)).toEqual(["text", "json", "json", "json", "json", "text"]);
  expect(fromRows(toRows(json))).toBe(json);
});

test("an empty object has no rows", () => {
  expect([toRows(), toRows(""), toRows(" { } ")]).toEqual([[], [], []]);
});

test("a repeated name and broken JSON are refused by name", () => {
  const row = { name: "a", type: "json", value: "1" } as const;
  expect(() => fromRows([row, row])).toThrow('Two variables are named "a"');
  expect(() => fromRows([{ ...row, value: '1,"b":2' }])).toThrow('"a" is not valid JSON');
});

test("only the secrets that changed are sent", () => {
  const stored = [1, 2, 3].map((id) => ({ id, name: `s${id}`, type: "var" as const }));
  const rows = [
    { id: 1, name: "s1", type: "var" as const, secret: "" },
    { id: 2, name: "s2", type: "var" as const, secret: "new" },
    { name: "s4", type: "env" as const, secret: "made" },
  ];
  expect(secretChanges(rows, stored).map(({ id, operation }) => [id, operation])).toEqual([
    [3, "delete"],
    [2, "update"],
    [undefined, "create"],
  ]);
});
