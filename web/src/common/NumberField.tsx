import { TextInput, type TextInputProps } from "@mantine/core";
import { DURATION_HINT, parseDuration, parseNumber, writeDuration } from "./numbers";
import { useParsedText } from "./useParsedText";

interface Props extends Omit<TextInputProps, "value" | "onChange" | "min"> {
  value?: number | null;
  /** `undefined` when it is cleared. */
  onChange: (value: number | undefined) => void;
  min?: number;
  decimal?: boolean;
}

interface Notation {
  parse: (text: string) => number | undefined;
  write: (value: number) => string;
  unreadable: string;
  fractional: string;
}

const NUMBER: Notation = {
  parse: parseNumber,
  write: String,
  unreadable: "This is not a number.",
  fractional: "Write a whole number.",
};

const DURATION: Notation = {
  parse: parseDuration,
  write: writeDuration,
  unreadable: DURATION_HINT,
  fractional: "This must be a whole number of seconds.",
};

function Field({ notation, value, onChange, min = 1, decimal, ...input }: Props & { notation: Notation }) {
  const { parse, write, unreadable, fractional } = notation;
  function read(text: string) {
    const number = parse(text);
    if (number === undefined) throw new Error(unreadable);
    if (!decimal && !Number.isInteger(number)) throw new Error(fractional);
    if (number < min) throw new Error(`The least is ${write(min)}.`);
    return number;
  }
  const box = useParsedText({ value: value ?? undefined, onChange, write, read });
  return <TextInput autoComplete="off" {...input} {...box} error={box.error ?? input.error} />;
}

/** Refuses what is not a number. Mantine's own field drops the keys that it dislikes, and makes 15 of "1.5". */
export function NumberField(props: Props) {
  return <Field notation={NUMBER} inputMode={props.decimal ? "decimal" : "numeric"} {...props} />;
}

/** Its value is in seconds. */
export function DurationField(props: Props) {
  return <Field notation={DURATION} title={DURATION_HINT} {...props} />;
}
