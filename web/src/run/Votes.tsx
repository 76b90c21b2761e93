import { Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import classes from "./approval-message.module.css";

const NAMED_AT_MOST = 8;

function listed(names: string[]) {
  const more = names.length - NAMED_AT_MOST;
  return names.slice(0, NAMED_AT_MOST).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Where an open approval stands against its quorum, and what its voters have said. */
export function Votes({ approval }: { approval: Schemas["Ballot"] }) {
  const { quorum, decisions, awaited, shortfall } = approval;
  if (!awaited) return null;
  const voters = decisions.length ? `: ${listed(decisions.map(({ user }) => user))}` : "";
  const parts = [
    quorum > 1 && `${decisions.length} of ${quorum} approvals${voters}`,
    awaited.length > 0 && `May decide: ${listed(awaited)}`,
  ];
  return (
    <>
      <Text size="xs" c="dimmed" mt={2}>
        {parts.filter(Boolean).join(" · ")}
      </Text>
      {decisions
        .filter(({ comment }) => comment)
        .map(({ user, comment }) => (
          <Text key={user} size="sm" className={classes.words}>
            <b>{user}:</b> {comment}
          </Text>
        ))}
      {shortfall && (
        <Text size="sm" c="red" fw={500} role="alert">
          {shortfall}
        </Text>
      )}
    </>
  );
}
