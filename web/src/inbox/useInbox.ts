import { useQuery } from "@tanstack/react-query";
import { api, ask } from "../api/client";

export const INBOX = ["inbox"];

export function useInbox() {
  return useQuery({ queryKey: INBOX, queryFn: () => ask(api.GET("/api/user/approvals")), refetchInterval: 5000 });
}
