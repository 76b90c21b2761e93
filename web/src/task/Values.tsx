import { Table } from "@mantine/core";
import type { ReactNode } from "react";
import classes from "./task.module.css";

/** Any JSON value. Text shows as it is, without quotes. */
export function Value({ value }: { value: unknown }) {
  const text = typeof value === "string" && value ? value : JSON.stringify(value, null, 2);
  // A long one scrolls, also by keyboard.
  return (
    <pre className={classes.value} tabIndex={text.length > 200 || text.includes("\n") ? 0 : undefined}>
      {text}
    </pre>
  );
}

export type Fact = [name: string, content: ReactNode];

/** Names beside their contents. A row without content is left out. */
export function Facts({ label, rows }: { label: string; rows: Fact[] }) {
  return (
    <Table aria-label={label} className={classes.facts} horizontalSpacing={0} verticalSpacing={6}>
      <Table.Tbody>
        {rows
          .filter(([, content]) => content)
          .map(([name, content], index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: names may repeat
            <Table.Tr key={`${name} ${index}`}>
              <Table.Th scope="row">{name}</Table.Th>
              <Table.Td>{content}</Table.Td>
            </Table.Tr>
          ))}
      </Table.Tbody>
    </Table>
  );
}

/** An object as a table, and any other value as it is. */
export function Values({ label, value }: { label: string; value: unknown }) {
  if (!value || typeof value !== "object" || Array.isArray(value)) return <Value value={value} />;
  return (
    <Facts
      label={label}
      rows={Object.entries(value).map(([name, item]) => [name, <Value key={name} value={item} />])}
    />
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div>
      <h3 className={classes.heading}>{title}</h3>
      {children}
    </div>
  );
}

/** Nothing at all if there is no value, or an object with nothing in it. */
export function ValuesSection({ title, value }: { title: string; value: unknown }) {
  if (value === undefined || value === null || JSON.stringify(value) === "{}") return null;
  return (
    <Section title={title}>
      <Values label={title} value={value} />
    </Section>
  );
}

export function localTime(time?: string | null) {
  return time && new Date(time).toLocaleString();
}
