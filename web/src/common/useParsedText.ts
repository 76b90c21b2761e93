import { type ChangeEvent, useState } from "react";
import { refuse } from "./validity";

interface Parsing<Value> {
  value: Value | undefined;
  onChange: (value: Value | undefined) => void;
  write: (value: Value) => string;
  /** Throws an error whose message says what the field takes. */
  read: (text: string) => Value;
}

/** The props of a text box that holds a value. Empty is `undefined`. Text that cannot be read stays, and is refused. */
export function useParsedText<Value>({ value, onChange, write, read }: Parsing<Value>) {
  const written = (value?: Value) => (value === undefined ? "" : write(value));
  const [last, setTyped] = useState<{ text: string; means: string; refusal?: string }>();
  const [before, setBefore] = useState(value);
  // What was typed gives way when the value is changed from outside, as by an undo.
  const typed = last?.means === written(value) ? last : undefined;

  function type(text: string) {
    // Refused text leaves the value as it was before the edit, and not as the part of the text that could be read.
    let next = typed ? before : value;
    let refusal: string | undefined;
    setBefore(next);
    try {
      next = text.trim() ? read(text) : undefined;
    } catch (error) {
      refusal = (error as Error).message;
    }
    setTyped({ text, means: written(next), refusal });
    if (written(next) !== written(value)) onChange(next);
  }

  return {
    value: typed?.text ?? written(value),
    error: typed?.refusal,
    ref: refuse(typed?.refusal),
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => type(event.currentTarget.value),
    onBlur: () => setBefore(value),
  };
}
