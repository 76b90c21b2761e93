import { Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { formatSeconds, useNow } from "../common/time";
import { useCollection } from "../resources/collections";
import { ResourcePage } from "../resources/kit/ResourcePage";
import { Active, Target } from "./cells";
import { LastFiring, LogButton, REFRESH_MS } from "./FiringLog";
import { ResumeInProject } from "./ResumeRestored";
import { ScheduleFields } from "./ScheduleFields";
import { OWN_TIME_ZONE } from "./timeZones";
import { zonedTime } from "./zoned";

type Schedule = Schemas["ShownSchedule"];

export default function SchedulesPage() {
  const schedules = useCollection("schedules", () => REFRESH_MS);
  return (
    <ResourcePage<Schedule, Schemas["NewSchedule"]>
      {...schedules}
      title="Schedules"
      noun="schedule"
      about="A schedule starts a workflow or a template at set times, or once."
      notice={<ResumeInProject />}
      columns={[
        ["Name", (schedule) => <Name schedule={schedule} />],
        ["Starts", (schedule) => <Target trigger={schedule} />],
        ["Next", (schedule) => <Next schedule={schedule} />],
        ["Last", (schedule) => <LastFiring firing={schedule.last_firing} />],
        ["Active", (schedule) => <Active trigger={schedule} save={schedules.save} />],
      ]}
      rowAction={(schedule) => <LogButton of="schedule" trigger={schedule} />}
      draft={(schedule) => schedule ?? { name: "", type: "", timezone: OWN_TIME_ZONE }}
      Fields={ScheduleFields}
    />
  );
}

function Name({ schedule: { name, cron_format } }: { schedule: Schedule }) {
  return (
    <>
      {name}
      <Text size="xs" c="dimmed" fw={400}>
        {cron_format ? <code>{cron_format}</code> : "Once"}
      </Text>
    </>
  );
}

function Next({ schedule: { next_run, timezone, active } }: { schedule: Schedule }) {
  const now = useNow(true, 20_000);
  if (!next_run)
    return (
      <Text inherit c="dimmed">
        {active ? "Its time has passed" : "Paused"}
      </Text>
    );
  const seconds = (Date.parse(next_run) - now) / 1000;
  return (
    <>
      {zonedTime(next_run, timezone)}
      <Text size="xs" c="dimmed">
        {seconds < -60 ? "overdue" : seconds < 60 ? "within a minute" : `in ${formatSeconds(seconds - (seconds % 60))}`}
      </Text>
    </>
  );
}
