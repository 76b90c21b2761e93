import { Stack } from "@mantine/core";
import { useUserName } from "../people/users";
import { Facts, localTime, Value, ValuesSection } from "../task/Values";
import { origin } from "../triggers/origin";
import { ManifestFacts } from "./Manifest";
import type { LiveRun } from "./useLiveRun";

export function RunFacts({ live: { run, revision, manifest } }: { live: LiveRun }) {
  const starter = useUserName(run.user_id) || origin(run);
  return (
    <Stack>
      <Facts
        label="Details"
        rows={[
          ["Version", run.version],
          ["Revision", revision],
          ["Started by", starter],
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
