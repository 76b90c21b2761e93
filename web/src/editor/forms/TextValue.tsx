import { Textarea } from "@mantine/core";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { asExpression, asPlaceholder } from "../model/keys";
import type { Shape } from "../model/schema";
import { codecOf, doubtAbout } from "./codecs";
import classes from "./forms.module.css";
import type { ValueProps } from "./ValueInput";
import { VariablePicker } from "./VariablePicker";

const LEVEL_WITH_INPUTS = { input: { paddingBlock: 7, lineHeight: "20px" } };

function hintOf(shape: Shape): string {
  if (shape["x-expression"]) return "A CEL expression";
  if (shape["x-duration"]) return "Such as 90, 30m or 1.5h";
  return shape.type ? "" : "Text or JSON";
}

/** A text box for text, an expression, a number or any JSON. The picker inserts at its caret. */
export function TextValue({ shape, value, onChange, ...input }: ValueProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  const isExpression = !!shape["x-expression"];
  const codec = codecOf(shape);
  const isMultiline = shape["x-multiline"] || isExpression || !shape.type;
  const [typed, setTyped] = useState<string>();
  // What was typed gives way when the value is changed from outside, as by an undo.
  const isCurrent = typed !== undefined && JSON.stringify(codec.read(typed)) === JSON.stringify(value);
  const text = isCurrent ? typed : codec.write(value);

  function type(next: string) {
    setTyped(next);
    onChange(codec.read(next));
  }

  function insert(path: string[]) {
    const inserted = isExpression ? asExpression(path) : asPlaceholder(path);
    // A number, a list or an object can be a placeholder only as a whole.
    const isWhole = shape.type && shape.type !== "string";
    const [start, end] = isWhole
      ? [0, text.length]
      : [box.current?.selectionStart ?? 0, box.current?.selectionEnd ?? 0];
    flushSync(() => type(text.slice(0, start) + inserted + text.slice(end)));
    box.current?.focus();
    box.current?.setSelectionRange(start + inserted.length, start + inserted.length);
  }

  const hasPicker = isExpression || !shape["x-verbatim"];
  return (
    <Textarea
      {...input}
      ref={(element) => {
        // Until the user places it, the caret is at the end.
        if (element && !box.current) element.setSelectionRange(element.value.length, element.value.length);
        if (element) box.current = element;
      }}
      autosize
      minRows={shape["x-multiline"] ? 3 : isExpression ? 2 : 1}
      maxRows={14}
      styles={input.size ? undefined : LEVEL_WITH_INPUTS}
      spellCheck={!!shape["x-multiline"]}
      classNames={{ input: isExpression || !shape.type ? classes.code : undefined, section: classes.corner }}
      placeholder={input.placeholder ?? hintOf(shape)}
      error={doubtAbout(text, shape)}
      rightSection={hasPicker && <VariablePicker field={input.label} within={shape["x-within"]} onPick={insert} />}
      rightSectionPointerEvents="all"
      value={text}
      onKeyDown={(event) => event.key === "Enter" && !isMultiline && !event.shiftKey && event.preventDefault()}
      onChange={(event) => type(event.target.value)}
    />
  );
}
