import { Box, Button, Group, Stack, Text, Textarea } from "@mantine/core";
import { IconCheck, IconLock, IconX } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { api, ask, type Schemas } from "../api/client";
import { ErrorMessage } from "../common/Page";
import { useAction } from "../common/useAction";
import { ApprovalMessage } from "./ApprovalMessage";
import { type Manifest, ManifestSummary } from "./Manifest";
import { Votes } from "./Votes";

type Verdict = Schemas["Decision"]["status"];

interface Props {
  projectId: number;
  workflowId: number;
  runId: number;
  approval: Schemas["Ballot"];
  manifest?: Manifest | null;
  /** Goes above the message. */
  heading?: ReactNode;
  isSettled: boolean;
  onDecided?: (approval: Schemas["Ballot"]) => void;
}

export function Decision({ projectId, workflowId, runId, approval, manifest, heading, isSettled, onDecided }: Props) {
  const [comment, setComment] = useState("");
  const path = { project_id: projectId, workflow_id: workflowId, run_id: runId, node_id: approval.workflow_node_id };
  const decide = useAction({
    mutationFn: (status: Verdict) =>
      ask(
        api.POST("/api/project/{project_id}/workflows/{workflow_id}/runs/{run_id}/approvals/{node_id}", {
          params: { path },
          body: { status, comment, path: approval.path },
        }),
      ),
    onSuccess: (decided) => {
      if (decided.status === "pending") setComment("");
      onDecided?.(decided);
    },
    meta: { inline: true },
  });
  // A vote short of the quorum shows at once, before the page has read it again.
  const answer = decide.data;
  const ballot =
    answer?.status === "pending" && answer.decisions.length > approval.decisions.length ? answer : approval;
  const isOver = isSettled || (answer && answer.status !== "pending");
  const button = (status: Verdict) => ({
    onClick: () => decide.mutate(status),
    loading: decide.isPending && decide.variables === status,
    disabled: decide.isPending || isOver || (status === "approved" && Boolean(ballot.barred)),
  });
  const question = (
    <Box flex="100 1 420px" miw={0}>
      {heading}
      <ApprovalMessage message={ballot.message} />
      <Votes approval={ballot} />
      {manifest && <ManifestSummary manifest={manifest} />}
    </Box>
  );
  if (!ballot.may_reject) {
    return (
      <Group gap="xs" align="start">
        {question}
        <Group flex="10 1 280px" gap={6} wrap="nowrap" align="start" c="dimmed">
          <IconLock size={18} style={{ flex: "none" }} aria-hidden />
          <Text size="sm">{ballot.barred}</Text>
        </Group>
      </Group>
    );
  }
  // One row where there is room, and a column on a phone.
  return (
    <Stack gap="xs">
      <Group gap="xs" align="start">
        {question}
        <Textarea
          flex="10 1 280px"
          aria-label="Comment"
          placeholder="Comment (optional)"
          autosize
          maxRows={4}
          maxLength={2000}
          disabled={isOver}
          value={comment}
          onChange={(event) => setComment(event.currentTarget.value)}
        />
        <Group flex="1 1 240px" gap="xs" grow>
          <Button px="xs" leftSection={<IconCheck size={16} aria-hidden />} {...button("approved")}>
            Approve
          </Button>
          <Button px="xs" variant="default" leftSection={<IconX size={16} aria-hidden />} {...button("rejected")}>
            Reject
          </Button>
        </Group>
      </Group>
      {ballot.barred && (
        <Text size="xs" c="dimmed">
          {ballot.barred} You can still reject it.
        </Text>
      )}
      <ErrorMessage error={decide.error} />
    </Stack>
  );
}
