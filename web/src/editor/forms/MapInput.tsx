import { Box, TextInput } from "@mantine/core";
import { useState } from "react";
import { Rows } from "../../common/Rows";
import { refuse } from "../../common/validity";
import type { Shape, Values } from "../model/schema";
import { TextValue } from "./TextValue";

interface Row {
  name: string;
  value?: unknown;
}

interface Props {
  noun: string;
  /** Of each value. */
  shape: Shape;
  value: Values;
  /** Names that have a field of their own. */
  taken?: string[];
  onChange: (value: Values | undefined) => void;
}

/** Names with values. A row stays on screen while it has no name, or a taken one, but is not stored. */
export function MapInput({ noun, shape, value, taken = [], onChange }: Props) {
  const mapOf = (rows: Row[]) =>
    Object.fromEntries(rows.flatMap(({ name, value = "" }) => (name && !taken.includes(name) ? [[name, value]] : [])));
  const [typed, setTyped] = useState<Row[]>([]);
  const isCurrent = JSON.stringify(mapOf(typed)) === JSON.stringify(value);
  const rows = isCurrent ? typed : Object.entries(value).map(([name, value]) => ({ name, value }));

  function change(next: Row[]) {
    const map = mapOf(next);
    setTyped(next);
    if (JSON.stringify(map) !== JSON.stringify(value)) onChange(Object.keys(map).length ? map : undefined);
  }

  function refusal(row: Row) {
    if (taken.includes(row.name)) return "It has its own field";
    if (row.name && rows.findLast((other) => other.name === row.name) !== row) return "Repeated";
  }

  return (
    <Rows<Row> noun={noun} rows={rows} blank={{ name: "" }} onChange={change}>
      {(row, set) => (
        <>
          <TextInput
            aria-label="Name"
            placeholder="Name"
            flex={2}
            error={refusal(row)}
            ref={refuse(refusal(row))}
            value={row.name}
            onChange={(event) => set({ name: event.target.value })}
          />
          <Box flex={3}>
            <TextValue
              aria-label="Value"
              placeholder="Value"
              shape={shape}
              value={row.value}
              onChange={(next) => set({ value: next })}
            />
          </Box>
        </>
      )}
    </Rows>
  );
}
