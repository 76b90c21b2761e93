import { expect, test } from "vitest";
import { ticks } from "./ticks";

const labels = (total: number) => ticks(total).map(({ label }) => label);

test("no two ticks read the same", () => {
  expect(labels(2)).toEqual(["0", "0.5s", "1s", "1.5s"]);
  for (let total = 0.001; total < 1e8; total *= 1.05) expect(new Set(labels(total)).size).toBe(labels(total).length);
});
