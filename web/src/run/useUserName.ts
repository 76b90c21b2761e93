import { useQuery } from "@tanstack/react-query";
import { api, ask } from "../api/client";

export function useUserName(userId?: number | null): string | undefined {
  const users = useQuery({ queryKey: ["users"], queryFn: () => ask(api.GET("/api/users")), enabled: Boolean(userId) });
  const user = users.data?.find(({ id }) => id === userId);
  return user && (user.name || user.username);
}
