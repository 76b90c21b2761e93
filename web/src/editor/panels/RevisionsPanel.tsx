import { Badge, Box, Group, Text, UnstyledButton } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import { api, ask, type Schemas } from "../../api/client";
import { Loaded } from "../../common/Page";
import { Portions } from "../../common/ShowMore";
import { Ago } from "../../common/time";
import { useAction } from "../../common/useAction";
import { useUserName } from "../../people/users";
import { Changes } from "../changes/Changes";
import { type Stored, storedOf } from "../model/draft";
import { useRevisions } from "../queries";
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

async function fetchRevision({ project_id, workflow_template_id: workflow_id, id }: Schemas["Revision"]) {
  const params = { path: { project_id, workflow_id, revision_id: id } };
  const path = "/api/project/{project_id}/workflows/{workflow_id}/revisions/{revision_id}";
  return storedOf(await ask(api.GET(path, { params })));
}

function ChangesSince({ previous, shown }: { previous: Schemas["Revision"]; shown: Stored }) {
  const before = useQuery({
    queryKey: ["project", previous.project_id, "draft", "revision", previous.id],
    queryFn: () => fetchRevision(previous),
    staleTime: Infinity,
  });
  return (
    <Box px="md" py="xs">
      <Loaded query={before}>{({ draft }) => <Changes before={draft} after={shown.draft} />}</Loaded>
    </Box>
  );
}

export function RevisionsPanel({ shown, onLook, onClose }: Props) {
  const revisions = useRevisions(shown.id);
  const look = useAction({ mutationFn: fetchRevision });
  const previous = revisions.data?.find(({ number }) => number < shown.revision);
  return (
    <Panel title="Revisions" onClose={onClose}>
      <Loaded query={revisions}>
        {(list) => (
          <Portions items={list} plural="revisions">
            {(newest) =>
              newest.map((revision, index) => (
                <Fragment key={revision.id}>
                  <UnstyledButton
                    className={classes.row}
                    aria-current={revision.number === shown.revision}
                    onClick={() => look.mutate(revision, { onSuccess: (stored) => onLook(stored) })}
                  >
                    <Summary revision={revision} isLatest={index === 0} />
                  </UnstyledButton>
                  {revision.number === shown.revision && previous && <ChangesSince previous={previous} shown={shown} />}
                </Fragment>
              ))
            }
          </Portions>
        )}
      </Loaded>
    </Panel>
  );
}
