import { TextInput, type TextInputProps } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { flushSync } from "react-dom";
import { refuse } from "./validity";

const COMMIT = "commit-names";
const TYPING = "typing-a-name";
const events = new EventTarget();
let typing = 0;

function countTyping(change: number) {
  typing += change;
  events.dispatchEvent(new Event(TYPING));
}

function watchTyping(listener: () => void) {
  events.addEventListener(TYPING, listener);
  return () => events.removeEventListener(TYPING, listener);
}

/** Whether a field shows a name that it has not committed. */
export const useIsTypingName = () => useSyncExternalStore(watchTyping, () => typing > 0);

/** For a page that saves from the keyboard, while the field still has the focus. */
export const commitNames = () => flushSync(() => events.dispatchEvent(new Event(COMMIT)));

interface Props extends Omit<TextInputProps, "value" | "onChange"> {
  value: string;
  onChange: (name: string) => void;
  /** Why a new name will not do, if it will not. */
  check: (name: string) => string | undefined;
}

/** A name that others refer to. It changes once, on Enter or when the field is left. A refused one stays in the field. */
export function NameInput({ value, onChange, check, ...input }: Props) {
  const [typed, setTyped] = useState<{ text: string; over: string; isFinished?: boolean }>();
  // What was typed gives way when the value is changed from outside, as by an undo.
  if (typed && typed.over !== value) setTyped(undefined);
  const name = typed?.text.trim() ?? value;
  const isNew = name !== value;
  const refusal = isNew ? (name ? check(name) : "Give it a name.") : undefined;

  function finish() {
    setTyped(typed && refusal ? { ...typed, isFinished: true } : undefined);
    if (isNew && !refusal) onChange(name);
  }

  const commit = useEffectEvent(finish);
  useEffect(() => {
    if (!isNew) return;
    const listener = () => commit();
    events.addEventListener(COMMIT, listener);
    countTyping(1);
    return () => {
      events.removeEventListener(COMMIT, listener);
      countTyping(-1);
    };
  }, [isNew]);

  // A name that was taken has become free.
  const isDue = typed?.isFinished && !refusal;
  useEffect(() => void (isDue && commit()), [isDue]);

  // Selecting something else takes the field away, and its error with it.
  const sayRefused = useEffectEvent(() => {
    if (value && refusal) notifications.show({ color: "orange", message: `"${value}" was not renamed. ${refusal}` });
  });
  useEffect(() => () => sayRefused(), []);

  return (
    <TextInput
      spellCheck={false}
      autoComplete="off"
      {...input}
      ref={refuse(refusal ?? (typeof input.error === "string" ? input.error : undefined))}
      value={typed?.text ?? value}
      error={typed ? typed.isFinished && refusal : input.error}
      onChange={(event) => setTyped({ text: event.currentTarget.value, over: value })}
      onBlur={finish}
      onKeyDown={({ key, nativeEvent }) => {
        if (key === "Enter" && !nativeEvent.isComposing) finish();
        if (key === "Escape") setTyped(undefined);
      }}
    />
  );
}

export const unlessFree = (name: string, taken: Iterable<string>) =>
  new Set(taken).has(name) ? `"${name}" is taken.` : undefined;
