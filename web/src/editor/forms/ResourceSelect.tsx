import type { SelectProps } from "@mantine/core";
import { NumberField } from "../../common/NumberField";
import { type CollectionName, useCollection } from "../../resources/collections";
import { IdSelect } from "../../resources/kit/fields";

type Named = Exclude<CollectionName, "views">;

const COLLECTIONS = new Map<string, Named>([
  ["template", "templates"],
  ["inventory", "inventory"],
  ["key", "keys"],
  ["repository", "repositories"],
  ["environment", "environment"],
  ["workflow", "workflows"],
]);

interface Props extends Pick<SelectProps, "label" | "description" | "required" | "aria-label"> {
  kind: string;
  value: unknown;
  onChange: (id: number | undefined) => void;
}

export function ResourceSelect({ kind, value, ...input }: Props) {
  const collection = COLLECTIONS.get(kind);
  const chosen = typeof value === "number" ? value : null;
  if (!collection) return <NumberField {...input} value={chosen} />;
  return <Choice {...input} kind={kind} collection={collection} value={chosen} />;
}

function Choice({ kind, collection, value, onChange, ...input }: Props & { collection: Named; value: number | null }) {
  const { data, error } = useCollection(collection).query;
  const isUnknown = value && data?.every(({ id }) => id !== value);
  return (
    <IdSelect
      {...input}
      nothingFoundMessage={data?.length ? "Nothing matches" : `This project has no ${kind} yet`}
      error={error?.message}
      items={data && isUnknown ? [...data, { id: value, name: `Unknown ${kind} (${value})` }] : data}
      value={value}
      onChange={(id) => onChange(id ?? undefined)}
    />
  );
}
