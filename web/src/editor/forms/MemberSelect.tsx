import type { MultiSelectProps } from "@mantine/core";
import { MultiSelect } from "../../common/Select";
import { useDeciders } from "../../people/useMembers";

export function MemberSelect(props: MultiSelectProps & { value: string[] }) {
  return (
    <MultiSelect
      {...props}
      searchable
      placeholder={props.value.length ? undefined : "Anyone who may run tasks"}
      nothingFoundMessage="No such member may run tasks"
      data={useDeciders(props.value)}
    />
  );
}
