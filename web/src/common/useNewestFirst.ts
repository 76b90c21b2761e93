import { type QueryKey, useInfiniteQuery } from "@tanstack/react-query";

const PAGE = 25;

/** A list that the server pages with `limit` and `before`. */
export function useNewestFirst<Item extends { id: number }>(
  queryKey: QueryKey,
  fetchPage: (query: { limit: number; before?: number }) => Promise<Item[]>,
  pollEvery?: (items?: Item[]) => number,
) {
  return useInfiniteQuery({
    queryKey,
    // One more than a page tells whether there is another.
    queryFn: ({ pageParam: before }) => fetchPage({ limit: PAGE + 1, before }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => (page.length > PAGE ? page[PAGE - 1]?.id : undefined),
    select: ({ pages }) => pages.flatMap((page) => page.slice(0, PAGE)),
    refetchInterval: ({ state }) => pollEvery?.(state.data?.pages.flat()) ?? false,
  });
}
