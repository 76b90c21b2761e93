import { useQuery } from "@tanstack/react-query";
import { api, ask } from "../api/client";

/** A user need not have a full name, and lists need something to call everyone by. */
export const named = <User extends { name: string; username: string }>(users: User[]) =>
  users.map((user) => ({ ...user, name: user.username, fullName: user.name }));

export type Named<User> = User & { fullName: string };

export function useUsers() {
  return useQuery({ queryKey: ["users"], queryFn: () => ask(api.GET("/api/users")), select: named });
}
