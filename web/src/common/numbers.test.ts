import { expect, test } from "vitest";
import { parseDuration, parseNumber, writeDuration } from "./numbers";

test("a duration is seconds, or has units", () => {
  const texts = ["90", "30m", "1.5h", "1.1h", "1h 30m", "2D", " 1 m 5 s ", "0.25s"];
  expect(texts.map(parseDuration)).toEqual([90, 1800, 5400, 3960, 5400, 172_800, 65, 0.25]);
});

test.each(["", "h", "1,5h", "5ms", "1h30", "30m 1h", "1e3", "0x10", "1.2.3", "soon", "12345678901234567890"])(
  "%j is neither a number nor a duration",
  (text) => expect([parseNumber(text), parseDuration(text)]).toEqual([undefined, undefined]),
);

test.each([0, 0.5, 59, 60, 3661, 90_061, 31_536_000])("%d seconds read back as they were written", (seconds) =>
  expect(parseDuration(writeDuration(seconds))).toBe(seconds),
);
