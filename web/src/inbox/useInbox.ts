import { useQuery } from "@tanstack/react-query";
import { api, ask, type Schemas } from "../api/client";

export type Waiting = Schemas["WaitingApproval"] | Schemas["WaitingPlan"];

export const INBOX = ["inbox"];
/** The header shows no higher number. */
export const MOST_COUNTED = 99;

const LONGEST_PAGE = 1000;
const POLL_MS = 5000;

export const isForMe = (item: Waiting) => !("barred" in item && item.barred);

/** Newest first, page by page, until none is left or `enough` are for this user. */
async function fetchWaiting(url: "/api/user/approvals" | "/api/user/plans", enough: number, signal: AbortSignal) {
  const found: Waiting[] = [];
  const limit = Math.min(enough, LONGEST_PAGE);
  while (true) {
    const query = { limit, before: found.at(-1)?.id };
    const page = await ask<Waiting[]>(api.GET(url, { params: { query }, signal }));
    found.push(...page);
    if (page.length < limit || found.filter(isForMe).length >= enough) return found;
  }
}

/** A long list is read less often, so that an open page takes a fixed share of the server's time. */
export function useInbox(enough = Number.MAX_SAFE_INTEGER) {
  return useQuery({
    queryKey: [...INBOX, enough],
    queryFn: async ({ signal }) => [
      ...(await fetchWaiting("/api/user/approvals", enough, signal)),
      ...(await fetchWaiting("/api/user/plans", enough, signal)),
    ],
    refetchInterval: ({ state }) => POLL_MS * Math.max(1, (state.data?.length ?? 0) / LONGEST_PAGE),
  });
}
