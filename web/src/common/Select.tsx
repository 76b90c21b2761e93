import {
  type ComboboxItem,
  type ComboboxParsedItem,
  getOptionsLockup,
  getParsedComboboxData,
  isOptionsGroup,
  MultiSelect as MantineMultiSelect,
  Select as MantineSelect,
  type MultiSelectProps,
  type OptionsFilter,
  type SelectProps,
} from "@mantine/core";
import { type FocusEvent, type KeyboardEvent, type SyntheticEvent, useMemo, useState } from "react";
import { refuse } from "./validity";

/** Of a select that can be searched for the others. Each is drawn again at every keystroke in its form. */
const MOST_OPTIONS = 100;

/** So that "new york" finds "America/New_York". */
const fold = (text: string) => text.trim().toLowerCase().replaceAll("_", " ");

const filter: OptionsFilter = ({ options, search, limit }) => {
  const wanted = fold(search);
  const matching = (items: ComboboxItem[]) => items.filter(({ label }) => fold(label).includes(wanted)).slice(0, limit);
  const narrowed = (option: ComboboxParsedItem): ComboboxParsedItem[] =>
    isOptionsGroup(option) ? [{ ...option, items: matching(option.items) }] : matching([option]);
  return (options as ComboboxParsedItem[])
    .flatMap(narrowed)
    .filter((option) => !isOptionsGroup(option) || option.items.length)
    .slice(0, limit);
};

/** A whole name wins over the names that only contain it. */
function candidates(options: ComboboxItem[], text: string): ComboboxItem[] {
  const found = options.filter(({ label, disabled }) => !disabled && fold(label).includes(fold(text)));
  const exact = found.filter(({ label }) => label === text.trim());
  const whole = found.filter(({ label }) => fold(label) === fold(text));
  return exact.length ? exact : whole.length ? whole : found;
}

function complaint(text: string, matches: number): string {
  if (!text.trim()) return "Choose one.";
  return matches ? `${matches} choices match "${text}". Choose one.` : `Nothing matches "${text}".`;
}

const hasHighlight = (input: HTMLElement) =>
  document.getElementById(input.getAttribute("aria-controls") ?? "")?.querySelector("[data-combobox-selected]");

const useOptions = (data: SelectProps["data"]) =>
  useMemo(() => Object.values(getOptionsLockup(getParsedComboboxData(data))) as ComboboxItem[], [data]);

interface Choosing {
  options: ComboboxItem[];
  /** The text in the box while nothing is typed. */
  shown: string;
  take: (option: ComboboxItem) => void;
  /** What an emptied box does. Without it, that is refused. */
  clear?: () => void;
}

/** The props of a select's search box. Enter or leaving it takes the one match. Other text stays, and is refused. */
function useSearch({ options, shown, take, clear }: Choosing, props: SelectProps | MultiSelectProps) {
  const [typed, setTyped] = useState<{ text: string; over: string; refusal?: string }>();
  const [opened, setOpened] = useState(false);
  // What was typed gives way when the value is changed from outside, as by an undo.
  if (typed && typed.over !== shown) setTyped(undefined);
  const forget = () => setTyped(undefined);

  function settle() {
    if (!typed) return;
    const { text } = typed;
    const matches = text.trim() ? candidates(options, text) : [];
    setOpened(false);
    forget();
    if (text.trim() === shown.trim()) return;
    if (!text.trim() && clear) clear();
    else if (matches.length === 1) take(matches[0] as ComboboxItem);
    else setTyped({ ...typed, refusal: complaint(text, matches.length) });
  }

  if (!props.searchable) return {};
  return {
    filter,
    limit: MOST_OPTIONS,
    searchValue: typed?.text ?? shown,
    error: typed?.refusal ?? props.error,
    ref: refuse(typed && (typed.refusal ?? "Press Enter to choose.")),
    dropdownOpened: opened,
    onDropdownOpen: () => setOpened(true),
    onDropdownClose: () => setOpened(false),
    onFocus: (event: FocusEvent<HTMLInputElement>) => event.currentTarget.select(),
    onInput: (event: SyntheticEvent<HTMLInputElement>) => setTyped({ text: event.currentTarget.value, over: shown }),
    onOptionSubmit: forget,
    onClear: forget,
    onBlur: settle,
    onKeyDownCapture(event: KeyboardEvent<HTMLInputElement>) {
      if (event.key === "Escape") forget();
      if (event.key !== "Enter" || !typed || event.nativeEvent.isComposing || hasHighlight(event.currentTarget)) return;
      event.preventDefault();
      event.stopPropagation();
      settle();
    },
  };
}

/** Mantine's select, which by itself keeps the old value behind whatever is typed. */
export function Select(props: SelectProps) {
  const { value, onChange, clearable } = props;
  const options = useOptions(props.data);
  const search = useSearch(
    {
      options,
      shown: options.find((option) => option.value === value)?.label ?? "",
      take: (option) => option.value === value || onChange?.(option.value, option),
      clear: clearable ? () => onChange?.(null, { value: "", label: "" }) : undefined,
    },
    props,
  );
  return <MantineSelect allowDeselect={false} {...props} {...search} />;
}

export function MultiSelect(props: MultiSelectProps) {
  const { value = [], onChange } = props;
  const take = (option: ComboboxItem) => value.includes(option.value) || onChange?.([...value, option.value]);
  const search = useSearch({ options: useOptions(props.data), shown: "", take }, props);
  return <MantineMultiSelect {...props} {...search} />;
}
