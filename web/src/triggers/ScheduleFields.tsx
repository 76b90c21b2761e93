import { Checkbox, List, Paper, SegmentedControl, SimpleGrid, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { Select } from "../common/Select";
import { choices, type Form } from "../resources/kit/bind";
import { NameInput } from "../resources/kit/fields";
import { FixedInputs, TargetSelect, TaskOptions } from "./TargetFields";
import { TIME_ZONES } from "./timeZones";
import { wallTime, zonedTime } from "./zoned";

export function ScheduleFields({ form }: { form: Form<Schemas["NewSchedule"]> }) {
  const { type, cron_format, run_at, timezone = "UTC" } = form.values;
  const once = type === "run_at";
  const target = { aim: form.values, onChange: form.set };
  return (
    <>
      <NameInput {...form.text("name")} />
      <TargetSelect {...target} />
      <SegmentedControl
        aria-label="How often"
        data={choices({ cron: "Repeatedly", run_at: "Once" })}
        value={once ? "run_at" : "cron"}
        onChange={(value) => form.set({ type: value === "run_at" ? value : "" })}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        {once ? (
          <TextInput
            label="Date and time"
            type="datetime-local"
            step="any"
            required
            {...form.text("run_at")}
            value={wallTime(run_at ?? "", timezone)}
          />
        ) : (
          <TextInput label="Cron expression" placeholder="30 2 * * MON-FRI" required {...form.text("cron_format")} />
        )}
        <Select
          label="Time zone"
          searchable
          data={[...new Set(["UTC", timezone, ...TIME_ZONES])]}
          value={timezone}
          onChange={(zone) => form.set({ timezone: zone ?? "UTC" })}
        />
      </SimpleGrid>
      <Preview once={once} text={(once ? run_at : cron_format) ?? ""} timezone={timezone} />
      {once && <Checkbox label="Delete this schedule once it has started" {...form.flag("delete_after_run")} />}
      <FixedInputs {...target} />
      <TaskOptions {...target} />
    </>
  );
}

function Preview({ once, text, timezone }: { once: boolean; text: string; timezone: string }) {
  const { id, params } = useProject();
  const [timing] = useDebouncedValue(JSON.stringify({ [once ? "run_at" : "cron_format"]: text, timezone }), 300);
  const body: Schemas["Timing"] = JSON.parse(timing);
  const { data, error } = useQuery({
    queryKey: ["schedule-preview", id, body],
    queryFn: () => ask(api.POST("/api/project/{project_id}/schedules/validate", { params, body })),
    enabled: Boolean(body.run_at || body.cron_format),
  });
  const help = once
    ? "The time is read in the chosen zone."
    : "Minute, hour, day, month, weekday. L is a month's last day, and TUE#2 its second Tuesday.";
  return (
    <Paper withBorder p="sm" role="status" aria-label="Next starts">
      <Text size="sm" fw={data ? 500 : undefined} c={error ? "red" : data ? undefined : "dimmed"}>
        {error?.message ?? (data ? (data.description ?? "Once") : help)}
      </Text>
      <List size="sm" c="dimmed" listStyleType="none" p={0}>
        {!error && data?.next_runs.map((time) => <List.Item key={time}>{zonedTime(time, body.timezone)}</List.Item>)}
      </List>
    </Paper>
  );
}
