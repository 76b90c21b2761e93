import { Code, Stack, Text } from "@mantine/core";
import type { Artifacts } from "./artifacts";
import { Facts, Section, ValuesSection } from "./Values";

const REASONS: Record<string, string> = {
  sensitive: "It is marked as sensitive.",
  too_large: "It is larger than 32 KB.",
  invalid_name: "Its name must begin with a letter or _, and hold only letters, digits, _ and -.",
  limit: "The task already had 100 outputs, or 256 KB of them.",
};

export function TaskOutputs({ values, skipped }: Artifacts) {
  const missing = Object.entries(skipped);
  return (
    <Stack gap="lg">
      <ValuesSection title="Outputs" value={values} />
      {Object.keys(values).length === 0 && (
        <Text size="sm" c="dimmed">
          No outputs. A task that succeeds can hand values to the nodes after it: a script writes a JSON object to{" "}
          <Code>$SEMAPHORE_OUTPUTS_FILE</Code>.
        </Text>
      )}
      {missing.length > 0 && (
        <Section title="Not captured">
          <Facts label="Not captured" rows={missing.map(([name, reason]) => [name, REASONS[reason] ?? reason])} />
        </Section>
      )}
    </Stack>
  );
}
