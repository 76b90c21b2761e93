import { Anchor, Group, Modal, Stack, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { Select } from "../common/Select";
import { Status, statusLook } from "../common/Status";
import { Ago } from "../common/time";
import { useNewestFirst } from "../common/useNewestFirst";
import { PagedTable } from "../resources/kit/PagedTable";
import { RowButton } from "../resources/kit/ResourcePage";
import { localTime } from "../task/Values";

type Firing = Schemas["Firing"];

export const REFRESH_MS = 5000;

const LOGS = {
  schedule: {
    title: "History",
    path: "/api/project/{project_id}/schedules/{resource_id}/firings",
    empty: "It has not been due yet.",
    outcomes: ["started", "refused", "missed"],
  },
  webhook: {
    title: "Deliveries",
    path: "/api/project/{project_id}/integrations/{resource_id}/deliveries",
    empty: "Nothing has been sent to its address yet.",
    outcomes: ["started", "refused", "duplicate", "unmatched", "paused", "ping", "unauthenticated", "too_large"],
  },
} as const;

interface Props {
  of: keyof typeof LOGS;
  trigger: { id: number; name: string };
}

export function LogButton(props: Props) {
  const [open, setOpen] = useState(false);
  const verb = LOGS[props.of].title;
  return (
    <>
      <RowButton verb={verb} name={`of ${props.trigger.name}`} onClick={() => setOpen(true)}>
        <IconHistory size={18} aria-hidden />
      </RowButton>
      <Modal
        opened={open}
        onClose={() => setOpen(false)}
        title={`${verb} of ${props.trigger.name}`}
        size={900}
        closeButtonProps={{ "aria-label": "Close dialog" }}
      >
        <Log {...props} />
      </Modal>
    </>
  );
}

function Log({ of, trigger }: Props) {
  const { id } = useProject();
  const path = { project_id: id, resource_id: trigger.id };
  const [outcome, setOutcome] = useState<Firing["outcome"]>();
  const log = useNewestFirst<Firing>(
    ["project", id, "firings", of, trigger.id, outcome],
    (page) => ask(api.GET(LOGS[of].path, { params: { path, query: { ...page, outcome } } })),
    () => REFRESH_MS,
  );
  return (
    <Stack gap="sm">
      <Select
        aria-label="Outcome"
        w={190}
        data={[
          { value: "any", label: "Any outcome" },
          ...LOGS[of].outcomes.map((value) => ({ value, label: statusLook(value).label })),
        ]}
        value={outcome ?? "any"}
        onChange={(chosen) => setOutcome(LOGS[of].outcomes.find((each) => each === chosen))}
      />
      <PagedTable
        query={log}
        empty={<Text c="dimmed">{outcome ? "None has this outcome." : LOGS[of].empty}</Text>}
        columns={[
          ["Time", (firing) => <span style={{ whiteSpace: "nowrap" }}>{localTime(firing.time)}</span>],
          ["Outcome", (firing) => <Status status={firing.outcome} miw="max-content" />],
          [
            "Details",
            (firing) => (
              <Stack gap={2}>
                {firing.status && <Started firing={firing} />}
                {firing.message}
                {firing.delivery_id && (
                  <Text size="xs" c="dimmed">
                    Delivery {firing.delivery_id}
                  </Text>
                )}
              </Stack>
            ),
          ],
        ]}
      />
    </Stack>
  );
}

function Started({ firing: { workflow_id, run_id, task_id, status } }: { firing: Firing }) {
  const { url } = useProject();
  const to = run_id ? `${url}/workflows/${workflow_id}/runs/${run_id}` : `${url}/tasks?t=${task_id}`;
  return (
    <Group gap="xs" wrap="nowrap">
      <Anchor component={Link} to={to} size="sm" style={{ whiteSpace: "nowrap" }}>
        {run_id ? `Run #${run_id}` : `Task #${task_id}`}
      </Anchor>
      <Status status={String(status)} miw="max-content" />
    </Group>
  );
}

export function LastFiring({ firing }: { firing?: Firing | null }) {
  if (!firing)
    return (
      <Text inherit c="dimmed">
        None yet
      </Text>
    );
  const started = firing.outcome === "started" && firing.status;
  return (
    <Stack gap={2} align="flex-start">
      {started ? <Started firing={firing} /> : <Status status={firing.outcome} miw="max-content" />}
      <Text size="xs" c="dimmed" lineClamp={2} maw={260}>
        <Ago time={firing.time} />
        {firing.message && ` · ${firing.message}`}
      </Text>
    </Stack>
  );
}
