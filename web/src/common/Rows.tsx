import { ActionIcon, Button, Group, Stack } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";

interface Props<Row> {
  /** What one row is called, in lower case. */
  noun: string;
  rows: Row[];
  blank: Row;
  onChange: (rows: Row[]) => void;
  children: (row: Row, set: (change: Partial<Row>) => void) => ReactNode;
}

/** A list in a form, whose rows can be added and removed. Their inputs must be controlled. */
export function Rows<Row>({ noun, rows, blank, onChange, children }: Props<Row>) {
  return (
    <Stack gap="xs">
      {rows.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row has no identity but its place
        <Group key={index} role="group" aria-label={`${noun} ${index + 1}`} gap="xs" wrap="nowrap" align="flex-start">
          {children(row, (change) => onChange(rows.with(index, { ...row, ...change })))}
          <ActionIcon
            variant="subtle"
            color="gray"
            size="input-sm"
            aria-label={`Remove ${noun} ${index + 1}`}
            onClick={() => onChange(rows.toSpliced(index, 1))}
          >
            <IconX size={16} aria-hidden />
          </ActionIcon>
        </Group>
      ))}
      <Group>
        <Button
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => onChange([...rows, blank])}
        >
          Add {noun}
        </Button>
      </Group>
    </Stack>
  );
}
