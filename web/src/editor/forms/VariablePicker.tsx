import { ActionIcon, Combobox, Text, useCombobox } from "@mantine/core";
import { IconBraces } from "@tabler/icons-react";
import { createContext, use, useState } from "react";
import type { Schemas } from "../../api/client";
import type { Artifacts } from "../../task/artifacts";
import { useEditing } from "../context";
import { asPath } from "../model/keys";
import { notCaptured } from "../model/outputs";
import { useLastOutputs, useVariables } from "../queries";
import classes from "./forms.module.css";

/** The id of the node whose form this is. */
export const FormNode = createContext(0);

const MOST_LISTED = 60;

interface Entry {
  path: string[];
  hint?: string | null;
  disabled?: boolean;
}

function flatten(variable: Schemas["Variable"], above: string[], outputs: Map<string, Artifacts | undefined>): Entry[] {
  const path = [...above, variable.value];
  const last = above.join() === "nodes" ? outputs.get(variable.value) : undefined;
  return [
    { path, hint: variable.label.toLowerCase() === variable.value ? variable.type : variable.label },
    ...Object.keys(last?.values ?? {}).map((key) => ({ path: [...path, key], hint: "last run" })),
    ...Object.entries(last?.skipped ?? {}).map(([key, why]) => ({
      path: [...path, key],
      hint: notCaptured(why),
      disabled: true,
    })),
    ...(variable.children ?? []).flatMap((child) => flatten(child, path, outputs)),
  ];
}

interface Props {
  field?: string;
  /** The branch at whose end the field is read. */
  within?: string;
  onPick: (path: string[]) => void;
}

export function VariablePicker({ field, within, onPick }: Props) {
  const [search, setSearch] = useState("");
  const combobox = useCombobox({
    onDropdownOpen: () => combobox.focusSearchInput(),
    onDropdownClose: () => setSearch(""),
  });
  return (
    <Combobox
      store={combobox}
      width={340}
      position="bottom-end"
      // It is small until its list has loaded, and may then need the other side.
      preventPositionChangeWhenVisible={false}
      shadow="md"
      keepMounted={false}
      onOptionSubmit={(path) => {
        combobox.closeDropdown();
        onPick(JSON.parse(path));
      }}
    >
      <Combobox.Target withAriaAttributes={false} withKeyboardNavigation={false}>
        <ActionIcon
          variant="subtle"
          size={24}
          title="Insert a variable"
          aria-label={field ? `Insert a variable in ${field}` : "Insert a variable"}
          aria-expanded={combobox.dropdownOpened}
          onClick={() => combobox.toggleDropdown()}
        >
          <IconBraces size={15} aria-hidden />
        </ActionIcon>
      </Combobox.Target>
      <Combobox.Dropdown>
        <Combobox.Search
          aria-label="Search variables"
          placeholder="Search variables"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={({ key }) => {
            if (key === "Escape") combobox.focusTarget();
            if (key === "Enter" && combobox.getSelectedOptionIndex() < 0) combobox.selectFirstOption();
          }}
        />
        {combobox.dropdownOpened && <Options within={within} search={search.trim().toLowerCase()} />}
      </Combobox.Dropdown>
    </Combobox>
  );
}

function Options({ within, search }: { within?: string; search: string }) {
  const { draft } = useEditing();
  const { data, error } = useVariables(use(FormNode), within);
  const lastRun = useLastOutputs();
  const outputs = new Map(draft.nodes.map((node) => [node.key, lastRun?.get(node.id)]));
  const matches = ({ path, hint }: Entry) => `${asPath(path)} ${hint ?? ""}`.toLowerCase().includes(search);
  const groups = (data ?? [])
    .map((root) => {
      const entries = flatten(root, [], outputs).slice(root.children ? 1 : 0);
      return { label: root.label, entries: entries.filter(matches) };
    })
    .filter(({ entries }) => entries.length);
  if (!groups.length)
    return <Combobox.Empty>{error?.message ?? (data ? "Nothing matches" : "Loading…")}</Combobox.Empty>;
  return (
    <Combobox.Options aria-label="Variables" className={classes.variables} tabIndex={0}>
      {groups.map(({ label, entries }) => (
        <Combobox.Group key={label} label={entries.length > MOST_LISTED ? `${label} (search for more)` : label}>
          {entries.slice(0, MOST_LISTED).map(({ path, hint, disabled }) => (
            <Combobox.Option
              key={path.join()}
              value={JSON.stringify(path)}
              disabled={disabled}
              className={classes.variable}
            >
              <span className={classes.code}>{asPath(path)}</span>{" "}
              <Text span size="xs" truncate opacity={0.8}>
                {hint}
              </Text>
            </Combobox.Option>
          ))}
        </Combobox.Group>
      ))}
    </Combobox.Options>
  );
}
