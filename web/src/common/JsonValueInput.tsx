import { Textarea, type TextareaProps } from "@mantine/core";
import { parseExactly } from "./json";
import { useParsedText } from "./useParsedText";

const write = (value: unknown) => JSON.stringify(value, null, 2);

function read(text: string): unknown {
  try {
    return parseExactly(text);
  } catch {
    throw new Error('This is not valid JSON. Text needs quotes, as in "text".');
  }
}

interface Props extends Omit<TextareaProps, "value" | "onChange"> {
  value: unknown;
  onChange: (value: unknown) => void;
}

export function JsonValueInput({ value, onChange, ...props }: Props) {
  return (
    <Textarea
      autosize
      maxRows={12}
      spellCheck={false}
      styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
      {...props}
      {...useParsedText({ value, onChange, write, read })}
    />
  );
}
