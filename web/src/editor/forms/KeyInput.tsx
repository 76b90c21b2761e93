import { TextInput } from "@mantine/core";
import { useState } from "react";
import { LABEL } from "../model/outlets";

interface Props {
  label: string;
  value: string;
  taken: ReadonlySet<string>;
  onChange: (value: string) => void;
}

/** A name that others refer to. One that is not valid or not free never reaches the draft. */
export function KeyInput({ label, value, taken, onChange }: Props) {
  const [refused, setRefused] = useState<{ text: string; why: string }>();

  function type(text: string) {
    if (!LABEL.test(text)) return setRefused({ text, why: "Use letters, digits, _ and -." });
    if (text !== value && taken.has(text)) return setRefused({ text, why: "This is taken." });
    setRefused(undefined);
    if (text !== value) onChange(text);
  }

  return (
    <TextInput
      label={label}
      spellCheck={false}
      autoComplete="off"
      maxLength={64}
      value={refused?.text ?? value}
      error={refused?.why}
      onChange={(event) => type(event.target.value)}
      onBlur={() => setRefused(undefined)}
    />
  );
}
