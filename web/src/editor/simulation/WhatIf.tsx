import { Stack, Text } from "@mantine/core";
import { useState } from "react";
import { JsonValueInput } from "../../common/JsonValueInput";
import { Select } from "../../common/Select";
import { useEditing } from "../context";
import type { Step } from "../model/draft";
import { caseNames } from "../model/outlets";
import { useSimulation } from "./useSimulation";

export const FAILURES: Record<string, string> = { failed: "Fails", rejected: "Is rejected", timeout: "Times out" };
const TRUTHS: Record<string, [yes: string, no: string]> = {
  condition: ["True", "False"],
  lock: ["It is free", "Another run holds it"],
};
const MOST_PLACES = 200;

/** What the user says of one node: at all times, or in one pass or attempt. */
export function WhatIf({ node }: { node: Step }) {
  const { scenario, result, tell } = useSimulation();
  const isControl = useEditing().types.get(node.kind)?.branches?.length !== 0 || node.kind === "end";
  const [place, setPlace] = useState(node.key);
  const ran = result?.steps.filter((step) => step.key === node.key).slice(0, MOST_PLACES) ?? [];
  const paths = new Set(ran.map((step) => step.path));
  const attempts = node.retry ? ran.map(({ path, attempt }) => `${path}@${attempt}`) : [];
  const places = [...new Set([place, ...(paths.size > 1 ? paths : []), ...attempts])].filter((at) => at !== node.key);
  const canHappen: Record<string, unknown> = {
    failed: node.kind !== "approval",
    rejected: node.kind === "approval",
    timeout: node.timeout_seconds || node.approval_timeout || node.kind === "request",
  };
  const failures = Object.entries(FAILURES).filter(([value]) => canHappen[value]);
  const why = result?.nodes[node.key]?.why;
  return (
    <Stack gap="sm">
      {why && <Text size="sm">{why}</Text>}
      {places.length > 0 && (
        <Select
          label="When"
          data={[{ value: node.key, label: "Every time" }, ...places]}
          value={place}
          onChange={(chosen) => chosen && setPlace(chosen)}
        />
      )}
      <Select
        label="What happens"
        placeholder={isControl ? "It follows its branches" : place === node.key ? "It succeeds" : "As every time"}
        clearable
        data={failures.map(([value, label]) => ({ value, label }))}
        value={scenario.failures?.[place] ?? null}
        onChange={(reason) => tell("failures", place, reason ?? undefined)}
      />
      {isControl ? <Verdict node={node} place={place} /> : <Outputs place={place} />}
    </Stack>
  );
}

export function Outputs({ place }: { place: string }) {
  const { scenario, tell } = useSimulation();
  return (
    <JsonValueInput
      label="Result"
      description="As JSON, for the expressions that read it."
      placeholder='{"name": "value"}'
      value={scenario.outputs?.[place]}
      onChange={(value) => tell("outputs", place, value)}
    />
  );
}

function Verdict({ node, place }: { node: Step; place: string }) {
  const { scenario, tell } = useSimulation();
  const value = scenario.verdicts?.[place];
  const set = (verdict: unknown) => tell("verdicts", place, verdict);
  const truths = TRUTHS[node.kind];
  if (truths || node.kind === "switch") {
    const choices: unknown[] = truths ? [true, false] : [...new Set([...caseNames(node), "default"])];
    return (
      <Select
        label="Verdict"
        placeholder={node.kind === "lock" ? truths?.[0] : "Work it out"}
        clearable
        data={choices.map((choice, index) => ({ value: String(choice), label: truths?.[index] ?? String(choice) }))}
        value={value === undefined ? null : String(value)}
        onChange={(chosen) => set(choices.find((choice) => String(choice) === chosen))}
      />
    );
  }
  if (["try", "parallel", "end"].includes(node.kind)) return null;
  const description = node.kind === "loop" ? "A number of passes, or the items as a JSON list." : "As JSON.";
  return <JsonValueInput label="Verdict" description={description} value={value} onChange={set} />;
}
