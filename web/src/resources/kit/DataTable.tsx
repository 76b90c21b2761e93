import { Paper, Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import classes from "./kit.module.css";

export type Columns<Item> = [heading: string, cell: (item: Item) => ReactNode][];

interface Props<Item> {
  items: Item[];
  columns: Columns<Item>;
  actions?: (item: Item) => ReactNode;
}

export function DataTable<Item extends { id: number | string }>({ items, columns, actions }: Props<Item>) {
  return (
    <Paper withBorder className={classes.table}>
      <Table.ScrollContainer minWidth={0} type="native">
        <Table verticalSpacing="sm" horizontalSpacing="md" highlightOnHover>
          <Table.Thead>
            <Table.Tr>
              {columns.map(([heading]) => (
                <Table.Th key={heading}>{heading}</Table.Th>
              ))}
              {actions && (
                <Table.Th w={0}>
                  <VisuallyHidden>Actions</VisuallyHidden>
                </Table.Th>
              )}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {items.map((item) => (
              <Table.Tr key={item.id}>
                {columns.map(([heading, cell]) => (
                  <Table.Td key={heading} className={classes.cell} data-heading={heading}>
                    <div>{cell(item)}</div>
                  </Table.Td>
                ))}
                {actions && <Table.Td className={classes.actions}>{actions(item)}</Table.Td>}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
    </Paper>
  );
}
