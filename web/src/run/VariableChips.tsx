import { Code, Group, Text } from "@mantine/core";

const LONGEST = 200;

interface Props {
  label: string;
  entries: [name: string, value: unknown][];
  atMost?: number;
}

/** Names and values in a wrapping row. */
export function VariableChips({ label, entries, atMost = entries.length }: Props) {
  if (!entries.length) return null;
  return (
    <Group gap={4} role="group" aria-label={label}>
      <Text size="xs">{label}:</Text>
      {entries.slice(0, atMost).map(([name, value], index) => {
        const text = `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
        // biome-ignore lint/suspicious/noArrayIndexKey: names repeat, and never move
        return <Code key={index}>{text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text}</Code>;
      })}
      {entries.length > atMost && <Text size="xs">and {entries.length - atMost} more</Text>}
    </Group>
  );
}
