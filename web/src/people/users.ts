import { useQuery } from "@tanstack/react-query";
import { api, ask } from "../api/client";

export const PASSWORD_RULE = "At least 8 characters.";

/** A user need not have a full name, and lists need something to call everyone by. */
export const named = <User extends { name: string; username: string }>(users: User[]) =>
  users.map((user) => ({ ...user, name: user.username, fullName: user.name }));

export type Named<User> = User & { fullName: string };

export function useUsers(enabled = true) {
  return useQuery({ queryKey: ["users"], queryFn: () => ask(api.GET("/api/users")), select: named, enabled });
}

export function useUserName(userId?: number | null): string | undefined {
  const user = useUsers(Boolean(userId)).data?.find(({ id }) => id === userId);
  return user && (user.fullName || user.username);
}
