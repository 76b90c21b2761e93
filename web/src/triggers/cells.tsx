import { Anchor, Switch, Text } from "@mantine/core";
import { useQueryClient } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { useAction } from "../common/useAction";

type Trigger = Schemas["ShownSchedule"] | Schemas["ShownIntegration"];

export function Target({ trigger: { workflow_id, template_id, tpl_name } }: { trigger: Trigger }) {
  const { url } = useProject();
  return (
    <>
      <Anchor
        component={Link}
        to={`${url}/${workflow_id ? `workflows/${workflow_id}` : `templates/${template_id}`}`}
        size="sm"
      >
        {tpl_name}
      </Anchor>
      <Text size="xs" c="dimmed">
        {workflow_id ? "Workflow" : "Template"}
      </Text>
    </>
  );
}

interface ActiveProps<Item> {
  trigger: Item;
  save: (fields: { name: string; active: boolean }, item: Item) => Promise<unknown>;
}

export function Active<Item extends Trigger>({ trigger, save }: ActiveProps<Item>) {
  const { may } = useProject();
  const client = useQueryClient();
  const change = useAction({
    mutationFn: (active: boolean) => save({ name: trigger.name, active }, trigger),
    onSuccess: () => client.invalidateQueries(),
  });
  if (!may.manageResources) return trigger.active ? "Yes" : "Paused";
  return (
    <Switch
      aria-label={`${trigger.name} is active`}
      checked={change.isPending ? change.variables : trigger.active}
      onChange={(event) => change.mutate(event.currentTarget.checked)}
    />
  );
}
