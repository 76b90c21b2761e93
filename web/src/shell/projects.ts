import { useQuery } from "@tanstack/react-query";
import { api, ask } from "../api/client";

export function useProjects() {
  return useQuery({ queryKey: ["projects"], queryFn: () => ask(api.GET("/api/projects")) });
}
