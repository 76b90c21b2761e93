/** Milliseconds between refreshes of a list: short while any of its runs or tasks is unfinished. */
export function pollEvery(items: ({ end?: string | null } | null | undefined)[] = []): number {
  return items.some((item) => item && !item.end) ? 2000 : 10_000;
}
