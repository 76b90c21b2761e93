import { Stack } from "@mantine/core";
import type { Schemas } from "../api/client";
import { parseExactly } from "../common/json";
import { taskStarter } from "./people";
import { Facts, localTime, ValuesSection } from "./Values";

export function TaskFacts({ task }: { task: Schemas["Task"] }) {
  return (
    <Stack gap="lg">
      <Facts
        label="Details"
        rows={[
          ["Started by", taskStarter(task)],
          ["Inventory", task.inventory_name],
          ["Message", task.message],
          ["Version", task.version],
          ["Queued", localTime(task.created)],
          ["Started", localTime(task.start)],
          ["Ended", localTime(task.end)],
          ["Exit code", task.exit_code?.toString()],
          ["App", task.tpl_app],
          ["File", task.playbook || task.tpl_playbook],
          ["Arguments", task.arguments],
          ["Branch", task.git_branch],
          ["Commit", task.commit_hash && `${task.commit_hash.slice(0, 10)} ${task.commit_message ?? ""}`],
        ]}
      />
      <ValuesSection title="Variables" value={parseExactly(task.environment)} />
      <ValuesSection title="Parameters" value={task.params} />
    </Stack>
  );
}
