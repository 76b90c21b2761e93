import { ActionIcon, Button, Group, Stack, Text, Tooltip } from "@mantine/core";
import { IconEye, IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import { type ComponentType, type ReactNode, useState } from "react";
import { Empty, Loaded, Page } from "../../common/Page";
import { Portions } from "../../common/ShowMore";
import { useNameSearch } from "../../common/useNameSearch";
import type { Form } from "./bind";
import { type Columns, DataTable } from "./DataTable";
import { FormDialog } from "./FormDialog";
import classes from "./kit.module.css";
import { useEdit } from "./useEdit";

export interface Editing<Item, Draft extends object> {
  /** What one is called, in lower case. */
  noun: string;
  query: UseQueryResult<Item[]>;
  /** The form's first values, for an item or for a new one. */
  draft: (item?: Item) => Draft;
  Fields: ComponentType<{ form: Form<Draft>; item?: Item }>;
  save: (draft: Draft, item?: Item) => Promise<unknown>;
  mayChange: boolean;
  size?: string;
  /** For something that exists already, and is only added here. */
  adds?: boolean;
}

interface Props<Item, Draft extends object> extends Editing<Item, Draft> {
  title: string;
  about: string;
  columns: Columns<Item>;
  remove: (item: Item) => Promise<unknown>;
  /** The verb for `remove`, and what it does if that is not plain. */
  removal?: { verb: string; effect: string };
  /** False where the form shows no more than the list. */
  viewable?: boolean;
  whoMayAdd?: string;
  /** Items that this user may not change, though they may change others. */
  locked?: (item: Item) => boolean;
  rowAction?: (item: Item) => ReactNode;
  /** A control above the list, and the items that it lets through. */
  filter?: { control: ReactNode; shows: (item: Item) => boolean };
  /** Shown above the list. */
  notice?: ReactNode;
  children?: ReactNode;
}

/** A list whose items are made, changed and deleted in dialogs. */
export function ResourcePage<Item extends { id: number; name: string }, Draft extends object>(
  props: Props<Item, Draft>,
) {
  const { title, about, noun, query, columns, remove, mayChange, viewable = true, rowAction, filter, children } = props;
  const { verb, effect } = props.removal ?? { verb: "Delete", effect: "This cannot be undone." };
  const [editing, setEditing] = useState<{ item?: Item }>();
  const [removing, setRemoving] = useState<Item>();
  const count = query.data?.length ?? 0;
  const search = useNameSearch(count);

  const add = mayChange && (
    <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEditing({})}>
      {props.adds ? "Add" : "New"} {noun}
    </Button>
  );
  const actions = (item: Item) => (
    <Group gap={4} wrap="nowrap" justify="flex-end">
      {rowAction?.(item)}
      {(mayChange || viewable) && !props.locked?.(item) && (
        <RowButton verb={mayChange ? "Edit" : "View"} name={item.name} onClick={() => setEditing({ item })}>
          {mayChange ? <IconPencil size={18} aria-hidden /> : <IconEye size={18} aria-hidden />}
        </RowButton>
      )}
      {mayChange && !props.locked?.(item) && (
        <RowButton verb={verb} name={item.name} onClick={() => setRemoving(item)}>
          <IconTrash size={18} aria-hidden />
        </RowButton>
      )}
    </Group>
  );

  function list(items: Item[]) {
    if (!items.length) {
      return (
        <Empty title={`No ${title.toLowerCase()} yet`} action={add}>
          {about} {!mayChange && `${props.whoMayAdd ?? "An owner or a manager"} of this project can add one.`}
        </Empty>
      );
    }
    const shown = filter ? items.filter(filter.shows) : items;
    const found = shown.filter(search.matches);
    return (
      <Stack>
        <Text size="sm" c="dimmed">
          {about}
        </Text>
        {props.notice}
        {filter?.control}
        {found.length ? (
          <Portions items={found} plural={title.toLowerCase()}>
            {(rows) => <DataTable items={rows} columns={columns} actions={actions} />}
          </Portions>
        ) : (
          <Text c="dimmed">{shown.length ? "No name matches." : `No ${noun} is here yet.`}</Text>
        )}
      </Stack>
    );
  }

  return (
    <Page
      title={title}
      actions={
        <>
          {search.box}
          {count > 0 && add}
        </>
      }
    >
      <Loaded query={query}>{list}</Loaded>
      {children}
      {editing && <EditDialog {...props} item={editing.item} onClose={() => setEditing(undefined)} />}
      {removing && (
        <FormDialog
          title={`${verb} this ${noun}?`}
          action={verb}
          danger
          save={() => remove(removing)}
          onClose={() => setRemoving(undefined)}
        >
          <Text fw={500} className={classes.cell}>
            {removing.name}
          </Text>
          <Text size="sm">{effect}</Text>
        </FormDialog>
      )}
    </Page>
  );
}

export function EditDialog<Item extends { id: number }, Draft extends object>(
  props: Editing<Item, Draft> & { item?: Item; onClose: () => void },
) {
  const { noun, query, draft, Fields, save, mayChange, size = "lg", adds, item, onClose } = props;
  const reload = async () => (await query.refetch()).data?.find(({ id }) => id === item?.id);
  const { form, edited, submit } = useEdit({ item, draft, save, reload });
  const [heading, action] = item ? [mayChange ? "Edit" : "View", "Save"] : adds ? ["Add", "Add"] : ["New", "Create"];
  return (
    <FormDialog
      title={`${heading} ${noun}`}
      action={action}
      size={size}
      readOnly={!mayChange}
      edited={edited}
      save={submit}
      onClose={onClose}
    >
      <Fields form={form} item={item} />
    </FormDialog>
  );
}

export function RowButton(props: { verb: string; name: string; onClick: () => void; children: ReactNode }) {
  return (
    <Tooltip label={props.verb} openDelay={400}>
      <ActionIcon variant="subtle" color="gray" aria-label={`${props.verb} ${props.name}`} onClick={props.onClick}>
        {props.children}
      </ActionIcon>
    </Tooltip>
  );
}
