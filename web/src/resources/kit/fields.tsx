import {
  type SelectProps,
  Stack,
  Text,
  Textarea,
  type TextareaProps,
  TextInput,
  type TextInputProps,
} from "@mantine/core";
import { IconChevronRight } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Select } from "../../common/Select";
import classes from "./kit.module.css";

export function NameInput(props: TextInputProps) {
  return <TextInput label="Name" required data-autofocus {...props} />;
}

export function CodeInput(props: TextareaProps) {
  return <Textarea autosize maxRows={20} spellCheck={false} classNames={{ input: classes.code }} {...props} />;
}

interface Named {
  id: number;
  name: string;
}

export const byId = (items: Named[] = []) => items.map(({ id, name }) => ({ value: String(id), label: name }));

export const nameOf = (items: Named[] | undefined, id?: number | null) => items?.find((item) => item.id === id)?.name;

/** One of the things that a project has. */
export function SearchSelect(props: SelectProps) {
  return (
    <Select
      searchable
      clearable={!props.required}
      placeholder={props.required ? "Choose one" : "None"}
      nothingFoundMessage="Nothing to choose from"
      {...props}
    />
  );
}

interface IdSelectProps extends Omit<SelectProps, "value" | "onChange"> {
  items: Named[] | undefined;
  value: number | null;
  onChange: (id: number | null) => void;
}

export function IdSelect({ items, value, onChange, ...props }: IdSelectProps) {
  return (
    <SearchSelect
      {...props}
      data={byId(items)}
      value={value ? String(value) : null}
      onChange={(id) => onChange(id ? Number(id) : null)}
    />
  );
}

/** A folded part of a form. It opens by itself to show an input that keeps the form from being submitted. */
export function Section({ title, summary, children }: { title: string; summary?: string; children: ReactNode }) {
  return (
    <details
      className={classes.section}
      onInvalidCapture={(event) => {
        event.currentTarget.open = true;
      }}
    >
      <summary>
        <IconChevronRight size={16} aria-hidden />
        {title}
        <Text span size="sm" c="dimmed" truncate>
          {summary}
        </Text>
      </summary>
      <Stack gap="sm" pl={26} pb="md">
        {children}
      </Stack>
    </details>
  );
}
