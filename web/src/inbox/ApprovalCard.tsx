import { Badge, Divider, Text } from "@mantine/core";
import { IconClock } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { Status } from "../common/Status";
import { Ago, formatSeconds, useNow } from "../common/time";
import { Decision } from "../run/Decision";
import { VariableChips } from "../run/VariableChips";
import { origin } from "../triggers/origin";
import { runName, runUrl } from "../workflows/runUrl";
import { Card } from "./Card";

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
  const { project_id, workflow_template_id, workflow_run_id: id, deadline } = approval;
  const starter = approval.started_by ?? origin(approval);
  const isSettled = Boolean(verdict) || !isOpen;
  return (
    <Card
      of={approval}
      name={runName({ ...approval, id })}
      url={runUrl({ project_id, workflow_template_id, id })}
      badge={isSettled ? <Status status={verdict ?? "No longer waiting"} /> : deadline && <Deadline time={deadline} />}
    >
      <Text size="sm" c="dimmed">
        {approval.title ?? approval.path} · asked <Ago time={approval.created} />
        {starter && ` · started by ${starter}`}
      </Text>
      <VariableChips label="Inputs" entries={Object.entries(approval.environment)} />
      <Divider my="xs" />
      <Decision
        projectId={project_id}
        workflowId={workflow_template_id}
        runId={id}
        approval={approval}
        manifest={approval.manifest}
        isSettled={isSettled}
        onDecided={({ status }) => status !== "pending" && setVerdict(status)}
      />
    </Card>
  );
}
