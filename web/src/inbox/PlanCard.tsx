import { Button, Group, Text } from "@mantine/core";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { Status } from "../common/Status";
import { Ago } from "../common/time";
import { taskStarter } from "../task/people";
import { runName, runUrl } from "../workflows/runUrl";
import { Card } from "./Card";

/** It is confirmed beside its log, so that nobody confirms a plan without having it before them. */
export function PlanCard({ plan, isOpen }: { plan: Schemas["WaitingPlan"]; isOpen: boolean }) {
  const { id, project_id, run, tpl_alias, inventory_name } = plan;
  const url = run ? `${runUrl({ ...run, project_id })}?task=${id}` : `/project/${project_id}/tasks?t=${id}`;
  return (
    <Card
      of={plan}
      name={run ? runName(run) : `${tpl_alias} #${id}`}
      url={url}
      badge={<Status status={isOpen ? "waiting_confirmation" : "No longer waiting"} />}
    >
      <Text size="sm" c="dimmed">
        The plan of {tpl_alias}
        {inventory_name && ` for ${inventory_name}`} · started <Ago time={plan.start ?? plan.created} /> by{" "}
        {taskStarter(plan)}
      </Text>
      <Group mt="sm">
        <Button component={Link} to={url} variant={isOpen ? "filled" : "default"}>
          {isOpen ? "Review the plan" : "Open the log"}
        </Button>
      </Group>
    </Card>
  );
}
