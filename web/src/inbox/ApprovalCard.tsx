import { Anchor, Badge, Divider, Fieldset, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { IconClock } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { Status } from "../common/Status";
import { Ago, formatSeconds, useNow } from "../common/time";
import { Decision } from "../run/Decision";
import { VariableChips } from "../run/VariableChips";
import { runUrl } from "../workflows/runUrl";

function Deadline({ time }: { time: string }) {
  const seconds = Math.ceil((Date.parse(time) - useNow()) / 1000);
  return (
    <Badge variant="light" color={seconds < 900 ? "red" : "gray"} tt="none" leftSection={<IconClock size={14} />}>
      <time dateTime={time} title={new Date(time).toLocaleString()}>
        {seconds > 0 ? `Times out in ${formatSeconds(seconds)}` : "Timed out"}
      </time>
    </Badge>
  );
}

export function ApprovalCard({ approval, isOpen }: { approval: Schemas["WaitingApproval"]; isOpen: boolean }) {
  const [verdict, setVerdict] = useState<string>();
  const { project_id, workflow_template_id, workflow_run_id: runId, deadline, started_by } = approval;
  const name = `${approval.workflow_name} ${approval.version ?? `#${runId}`}`;
  return (
    <Paper component="article" aria-label={name} withBorder p="md" style={{ overflowWrap: "anywhere" }}>
      <Stack gap={2}>
        <Group justify="space-between" wrap="nowrap" mih={22}>
          <Text size="xs" c="dimmed" fw={600} truncate>
            {approval.project_name}
          </Text>
          <Group flex="none">
            {verdict || !isOpen ? (
              <Status status={verdict ?? "No longer waiting"} />
            ) : (
              deadline && <Deadline time={deadline} />
            )}
          </Group>
        </Group>
        <Title order={2} size="h4">
          <Anchor component={Link} to={runUrl({ project_id, workflow_template_id, id: runId })} inherit>
            {name}
          </Anchor>
        </Title>
        <Text size="sm" c="dimmed">
          {approval.title ?? approval.path} · asked <Ago time={approval.created} />
          {started_by && ` · started by ${started_by}`}
        </Text>
        <VariableChips label="Inputs" entries={Object.entries(approval.environment)} />
      </Stack>
      <Divider my="sm" />
      <Fieldset variant="unstyled" disabled={!isOpen} miw={0}>
        <Decision
          projectId={project_id}
          workflowId={workflow_template_id}
          runId={runId}
          approval={verdict || !isOpen ? { ...approval, awaited: undefined } : approval}
          manifest={approval.manifest}
          onDecided={({ status }) => status !== "pending" && setVerdict(status)}
        />
      </Fieldset>
    </Paper>
  );
}
