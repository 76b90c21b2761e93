import { Badge, Group, Text, UnstyledButton } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, ask, type Schemas } from "../../api/client";
import { useProject } from "../../api/queries";
import { Loaded } from "../../common/Page";
import { Portions } from "../../common/ShowMore";
import { Ago } from "../../common/time";
import { useAction } from "../../common/useAction";
import { useUserName } from "../../people/users";
import { type Stored, storedOf } from "../useSaving";
import { Panel } from "./Panel";
import classes from "./panels.module.css";

interface Props {
  shown: Stored;
  onLook: (at: Stored) => void;
  onClose: () => void;
}

function Summary({ revision, isLatest }: { revision: Schemas["Revision"]; isLatest: boolean }) {
  const author = useUserName(revision.created_by_user_id);
  return (
    <>
      <Group gap="xs">
        <Text size="sm" fw={600}>
          Revision {revision.number}
        </Text>
        {isLatest && (
          <Badge size="sm" variant="light" tt="none">
            Latest
          </Badge>
        )}
      </Group>
      <Text size="xs" c="dimmed">
        <Ago time={revision.created} />
        {author && ` by ${author}`}
        {revision.has_runs && " · has runs"}
      </Text>
    </>
  );
}

export function RevisionsPanel({ shown, onLook, onClose }: Props) {
  const { id: project_id } = useProject();
  const path = { project_id, workflow_id: shown.id };
  const revisions = useQuery({
    queryKey: ["project", project_id, "workflows", shown.id, "revisions"],
    queryFn: () => ask(api.GET("/api/project/{project_id}/workflows/{workflow_id}/revisions", { params: { path } })),
  });
  const look = useAction({
    mutationFn: (revision_id: number) =>
      ask(
        api.GET("/api/project/{project_id}/workflows/{workflow_id}/revisions/{revision_id}", {
          params: { path: { ...path, revision_id } },
        }),
      ),
  });
  return (
    <Panel title="Revisions" onClose={onClose}>
      <Loaded query={revisions}>
        {(list) => (
          <Portions items={list.toSorted((a, b) => b.number - a.number)} plural="revisions">
            {(newest) =>
              newest.map((revision, index) => (
                <UnstyledButton
                  key={revision.id}
                  className={classes.row}
                  aria-current={revision.number === shown.revision}
                  onClick={() => look.mutate(revision.id, { onSuccess: (workflow) => onLook(storedOf(workflow)) })}
                >
                  <Summary revision={revision} isLatest={index === 0} />
                </UnstyledButton>
              ))
            }
          </Portions>
        )}
      </Loaded>
    </Panel>
  );
}
