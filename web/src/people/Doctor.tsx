import { Button, Group, Stack, Text } from "@mantine/core";
import { IconStethoscope } from "@tabler/icons-react";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { counted } from "../common/counted";
import { ErrorMessage } from "../common/Page";
import { Status } from "../common/Status";
import { useAction } from "../common/useAction";
import { Panel } from "./Panel";

type Finding = Schemas["Finding"];

const WORST_FIRST = ["failed", "warning", "ok"];

export function Doctor() {
  const { params } = useProject();
  const checkup = useAction({ mutationFn: () => ask(api.POST("/api/project/{project_id}/doctor", { params })) });
  const findings = checkup.data?.findings.toSorted(
    (one, other) => WORST_FIRST.indexOf(one.status) - WORST_FIRST.indexOf(other.status),
  );
  return (
    <Panel
      title="Doctor"
      about="Checks workers, programs, repositories, host keys, secrets and channels. It changes and posts nothing."
    >
      <Stack gap="md">
        <Group>
          <Button
            variant="default"
            leftSection={<IconStethoscope size={16} aria-hidden />}
            loading={checkup.isPending}
            onClick={() => checkup.mutate()}
          >
            Run the checks
          </Button>
          <Text size="sm" role="status">
            {findings && summary(findings)}
          </Text>
        </Group>
        <ErrorMessage error={checkup.error} />
        {findings && (
          <Stack component="ul" gap="sm" m={0} p={0}>
            {findings.map((finding) => (
              <Row key={JSON.stringify(finding)} finding={finding} />
            ))}
          </Stack>
        )}
      </Stack>
    </Panel>
  );
}

function summary(findings: Finding[]) {
  const count = (status: string) => findings.filter((finding) => finding.status === status).length;
  const [failed, warnings] = [count("failed"), count("warning")];
  if (!failed && !warnings) return "All is well.";
  return `${counted(failed, "failure")} and ${counted(warnings, "warning")}.`;
}

function Row({ finding }: { finding: Finding }) {
  return (
    <Group component="li" wrap="nowrap" align="flex-start" gap="sm">
      <Status status={finding.status} w={96} flex="none" />
      <Text component="div" size="sm" miw={0} style={{ overflowWrap: "anywhere" }}>
        <Text span inherit c="dimmed" tt="capitalize">
          {finding.check}
        </Text>{" "}
        <b>{finding.subject}</b>
        {finding.hosts && ` (on ${finding.hosts.join(", ")})`}
        <div>{finding.message}</div>
        {finding.fix && (
          <div>
            <b>Fix:</b> {finding.fix}
          </div>
        )}
      </Text>
    </Group>
  );
}
