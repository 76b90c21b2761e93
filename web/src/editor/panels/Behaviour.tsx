import { Checkbox, Group } from "@mantine/core";
import { useState } from "react";
import { DurationField, NumberField } from "../../common/NumberField";
import { Select } from "../../common/Select";
import type { Step } from "../model/draft";
import { Section } from "./Panel";

const CONVERGENCE = [
  { value: "all", label: "All: wait for every edge" },
  { value: "any", label: "Any: start on the first edge" },
];

/** The settings that every node has. */
export function Behaviour({ node, set }: { node: Step; set: (change: Partial<Step>) => void }) {
  const { convergence_mode = "all", allow_failure = false, timeout_seconds, retry } = node;
  const isUnusual = convergence_mode === "any" || allow_failure || !!timeout_seconds || !!retry;
  // Attempts is empty for a moment while it is retyped, and the node then has no retry to hold the rest.
  const [lastRetry, setLastRetry] = useState(retry);
  if (retry && retry !== lastRetry) setLastRetry(retry);
  return (
    <Section title="Start, timeout and retry" open={isUnusual}>
      <Select
        label="Convergence"
        data={CONVERGENCE}
        value={convergence_mode}
        onChange={(mode) => set({ convergence_mode: mode === "any" ? "any" : "all" })}
      />
      <Group grow gap="xs">
        <DurationField
          label="Timeout"
          placeholder="None"
          value={timeout_seconds}
          onChange={(seconds) => set({ timeout_seconds: seconds })}
        />
        {(node.kind !== "approval" || lastRetry) && (
          <NumberField
            label="Attempts"
            placeholder="1"
            value={retry?.attempts}
            onChange={(attempts) => set({ retry: attempts === undefined ? undefined : { ...lastRetry, attempts } })}
          />
        )}
      </Group>
      {retry && (
        <Group grow gap="xs">
          <DurationField
            label="Delay between"
            placeholder="0s"
            min={0}
            decimal
            value={retry.delay_seconds}
            onChange={(delay_seconds) => set({ retry: { ...retry, delay_seconds } })}
          />
          <NumberField
            label="Backoff factor"
            placeholder="1"
            decimal
            value={retry.backoff}
            onChange={(backoff) => set({ retry: { ...retry, backoff } })}
          />
        </Group>
      )}
      <Checkbox
        label="Allow failure"
        description="Its failure does not fail the run."
        checked={allow_failure}
        onChange={(event) => set({ allow_failure: event.target.checked })}
      />
    </Section>
  );
}
