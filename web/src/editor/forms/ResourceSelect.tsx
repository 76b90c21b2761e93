import { Select, type SelectProps } from "@mantine/core";
import { skipToken, useQuery } from "@tanstack/react-query";
import { api, ask } from "../../api/client";
import { useProject } from "../../api/queries";
import { OptionalNumber } from "./OptionalNumber";

const COLLECTIONS = new Map(
  Object.entries({
    template: "templates",
    inventory: "inventory",
    key: "keys",
    repository: "repositories",
    environment: "environment",
    workflow: "workflows",
  } as const),
);

interface Props extends Pick<SelectProps, "label" | "description" | "required" | "aria-label"> {
  kind: string;
  value: unknown;
  onChange: (id: number | undefined) => void;
}

export function ResourceSelect({ kind, value, onChange, ...input }: Props) {
  const { id, params } = useProject();
  const collection = COLLECTIONS.get(kind);
  const { data, error } = useQuery({
    queryKey: ["project", id, collection],
    queryFn: collection
      ? () => ask<{ id: number; name: string }[]>(api.GET(`/api/project/{project_id}/${collection}`, { params }))
      : skipToken,
  });
  const chosen = typeof value === "number" ? value : undefined;
  if (!collection) return <OptionalNumber {...input} value={chosen} onChange={onChange} />;
  const options = data?.map((resource) => ({ value: String(resource.id), label: resource.name })) ?? [];
  if (data && chosen && !data.some((resource) => resource.id === chosen))
    options.push({ value: String(chosen), label: `Unknown ${kind} (${chosen})` });
  return (
    <Select
      {...input}
      searchable
      clearable={!input.required}
      clearButtonProps={{ "aria-label": "Clear" }}
      allowDeselect={false}
      placeholder={input.required ? "Choose one" : "None"}
      nothingFoundMessage={options.length ? "Nothing matches" : `This project has no ${kind} yet`}
      error={error?.message}
      data={options}
      value={chosen ? String(chosen) : null}
      onChange={(next) => onChange(next ? Number(next) : undefined)}
    />
  );
}
