import { Stack } from "@mantine/core";
import { Facts, localTime, Value, ValuesSection } from "../task/Values";
import { ManifestFacts } from "./Manifest";
import { Starter } from "./Starter";
import type { LiveRun } from "./useLiveRun";

export function RunFacts({ live }: { live: LiveRun }) {
  const { run, revision, manifest } = live;
  return (
    <Stack>
      <Facts
        label="Details"
        rows={[
          ["Version", run.version],
          ["Revision", revision],
          ["Started by", <Starter key="starter" live={live} />],
          ["Trigger", run.trigger],
          ["Started", localTime(run.start)],
          ["Ended", localTime(run.end)],
          ["Temporal id", <Value key="id" value={run.temporal_workflow_id} />],
        ]}
      />
      <ValuesSection title="Inputs" value={run.environment} />
      <ValuesSection title="Output" value={run.output} />
      {manifest && <ManifestFacts manifest={manifest} />}
    </Stack>
  );
}
