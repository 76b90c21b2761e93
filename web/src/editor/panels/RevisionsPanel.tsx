import { Badge, Group, Text, UnstyledButton } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { api, ask } from "../../api/client";
import { useProject } from "../../api/queries";
import { Loaded } from "../../common/Page";
import { Ago } from "../../common/time";
import { type Stored, storedOf } from "../useSaving";
import { Panel } from "./Panel";
import classes from "./panels.module.css";

interface Props {
  shown: Stored;
  onLook: (at: Stored) => void;
  onClose: () => void;
}

export function RevisionsPanel({ shown, onLook, onClose }: Props) {
  const { id: project_id } = useProject();
  const path = { project_id, workflow_id: shown.id };
  const revisions = useQuery({
    queryKey: ["project", project_id, "workflows", shown.id, "revisions"],
    queryFn: () => ask(api.GET("/api/project/{project_id}/workflows/{workflow_id}/revisions", { params: { path } })),
  });
  const users = useQuery({ queryKey: ["users"], queryFn: () => ask(api.GET("/api/users")) });
  const look = useMutation({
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
        {(list) =>
          list
            .toSorted((a, b) => b.number - a.number)
            .map(({ id, number, created, created_by_user_id, has_runs }, index) => {
              const author = users.data?.find((user) => user.id === created_by_user_id);
              return (
                <UnstyledButton
                  key={id}
                  className={classes.row}
                  aria-current={number === shown.revision}
                  onClick={() => look.mutate(id, { onSuccess: (workflow) => onLook(storedOf(workflow)) })}
                >
                  <Group gap="xs">
                    <Text size="sm" fw={600}>
                      Revision {number}
                    </Text>
                    {index === 0 && (
                      <Badge size="sm" variant="light" tt="none">
                        Latest
                      </Badge>
                    )}
                  </Group>
                  <Text size="xs" c="dimmed">
                    <Ago time={created} />
                    {author && ` by ${author.name || author.username}`}
                    {has_runs && " · has runs"}
                  </Text>
                </UnstyledButton>
              );
            })
        }
      </Loaded>
    </Panel>
  );
}
