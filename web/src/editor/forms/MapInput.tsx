import { Box } from "@mantine/core";
import { useState } from "react";
import { NameInput, unlessFree } from "../../common/NameInput";
import { Rows } from "../../common/Rows";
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

/** Names with values. A row stays on screen while it has no name, but is not stored. */
export function MapInput({ noun, shape, value, taken = [], onChange }: Props) {
  const mapOf = (rows: Row[]) =>
    Object.fromEntries(rows.flatMap(({ name, value = "" }) => (name ? [[name, value]] : [])));
  const [typed, setTyped] = useState<Row[]>([]);
  const isCurrent = JSON.stringify(mapOf(typed)) === JSON.stringify(value);
  const rows = isCurrent ? typed : Object.entries(value).map(([name, value]) => ({ name, value }));

  function change(next: Row[]) {
    const map = mapOf(next);
    setTyped(next);
    if (JSON.stringify(map) !== JSON.stringify(value)) onChange(Object.keys(map).length ? map : undefined);
  }

  const names = rows.map((row) => row.name);
  const check = (name: string) => (taken.includes(name) ? "It has its own field." : unlessFree(name, names));

  return (
    <Rows<Row> noun={noun} rows={rows} blank={{ name: "" }} onChange={change}>
      {(row, set) => (
        <>
          <NameInput
            aria-label="Name"
            placeholder="Name"
            flex={2}
            error={!row.name && row.value !== undefined && "Give it a name."}
            check={check}
            value={row.name}
            onChange={(name) => set({ name })}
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
