import { expect, test } from "vitest";
import { loginPath, returnPath } from "./returnPath";

const ORIGIN = "https://signalbox.example";

test("a deep link comes back whole", () => {
  const link = "/project/1/templates/2?t=3&q=a%26b#log";
  expect(returnPath(new URL(loginPath(link), ORIGIN).searchParams.get("return"), ORIGIN)).toBe(link);
});

test.each([
  null,
  "https://other.example/",
  "//other.example",
  "/\\other.example",
  "/\t/other.example",
  "/.//other.example",
  "javascript:void(0)",
  "http://",
  "/login",
  "/api/user",
])("%s leads home", (wanted) => {
  expect(returnPath(wanted, ORIGIN)).toBe("/");
});
