import { useQuery } from "@tanstack/react-query";
import { changesOf } from "../api/changes";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";

interface Collections {
  workflows: [Schemas["ShownWorkflow"], never];
  templates: [Schemas["ShownTemplate"], Schemas["Template"]];
  repositories: [Schemas["ShownRepository"], Schemas["Repository"]];
  inventory: [Schemas["ShownInventory"], Schemas["Inventory"]];
  environment: [Schemas["ShownEnvironment"], Schemas["Environment"]];
  views: [Schemas["ShownView"], Schemas["View"]];
  channels: [Schemas["ShownChannel"], Schemas["Channel"]];
  keys: [Schemas["ShownKey"], Schemas["Key"]];
  schedules: [Schemas["ShownSchedule"], Schemas["NewSchedule"]];
  integrations: [Schemas["ShownIntegration"], Schemas["Integration"]];
}

/** The calls of a project's plain resources, which differ only in their path and their fields. */
export function useCollection<Name extends keyof Collections>(
  name: Name,
  refetchInterval?: (items: Collections[Name][0][]) => number | false,
) {
  type Item = Collections[Name][0];
  const { id, params, may } = useProject();
  // The client's types cannot follow a generic path, so the calls are typed as one collection's.
  const all = `/api/project/{project_id}/${name}` as "/api/project/{project_id}/keys";
  const one = `${all}/{resource_id}` as const;
  const of = (item: Item) => ({ path: { project_id: id, resource_id: item.id } });
  return {
    mayChange: may.manageResources,
    query: useQuery({
      queryKey: ["project", id, name],
      queryFn: () => ask(api.GET(all, { params })) as Promise<Item[]>,
      refetchInterval: ({ state }) => refetchInterval?.(state.data ?? []) ?? false,
    }),
    async save(fields: Collections[Name][1], item?: Item): Promise<number> {
      const body = fields as Schemas["Key"];
      if (!item) return (await ask(api.POST(all, { params, body }))).id;
      await ask(api.PUT(one, { params: of(item), body: changesOf(body, item) }));
      return item.id;
    },
    remove: (item: Item) => ask(api.DELETE(one, { params: of(item) })),
  };
}

export type CollectionName = keyof Collections;

export const useItems = <Name extends keyof Collections>(name: Name) => useCollection(name).query.data;
