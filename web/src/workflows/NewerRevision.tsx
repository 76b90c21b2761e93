import { Alert, Button, Group, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";

/** A workflow at the revision that is on the screen. */
export type SeenWorkflow = Pick<Schemas["ShownWorkflow"], "id" | "name" | "revision" | "survey_vars" | "nodes">;

/** The nodes that `one` has and `other` lacks. */
function onlyIn(one: SeenWorkflow, other: SeenWorkflow): string {
  const keys = new Set(other.nodes?.map(({ key }) => key));
  return (one.nodes ?? [])
    .filter(({ key, kind }) => kind !== "note" && !keys.has(key))
    .map(({ title, key, kind = "task" }) => `${title || key} (${kind})`)
    .join(", ");
}

interface Props {
  seen: SeenWorkflow;
  newer: SeenWorkflow;
  onAccept: () => void;
}

/** Says that a start was refused because the workflow has been saved since. */
export function NewerRevision({ seen, newer, onAccept }: Props) {
  const { url } = useProject();
  const [removed, added] = [onlyIn(seen, newer), onlyIn(newer, seen)];
  return (
    <Alert color="yellow" title="Nothing was started" icon={<IconAlertTriangle aria-hidden />}>
      <Text size="sm">
        You saw revision {seen.revision}, and revision {newer.revision} has been saved since.
      </Text>
      {removed && <Text size="sm">It no longer has: {removed}.</Text>}
      {added && <Text size="sm">It adds: {added}.</Text>}
      <Group gap="xs" mt="xs">
        <Button component={Link} to={`${url}/workflows/${newer.id}/edit`} target="_blank" size="xs" variant="default">
          Look at revision {newer.revision}
        </Button>
        <Button size="xs" variant="default" onClick={onAccept}>
          Use revision {newer.revision}
        </Button>
      </Group>
    </Alert>
  );
}
