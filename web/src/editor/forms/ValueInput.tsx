import { Checkbox, Group, Input, TagsInput } from "@mantine/core";
import type { ReactNode } from "react";
import { ChannelSelect } from "../../channels/ChannelSelect";
import { MultiSelect, Select } from "../../common/Select";
import { asPlaceholder } from "../model/keys";
import { isRecord, type Shape } from "../model/schema";
import { TEXT } from "./codecs";
import classes from "./forms.module.css";
import { CaseNameInput } from "./KeyInput";
import { MapInput } from "./MapInput";
import { MemberSelect } from "./MemberSelect";
import { ResourceSelect } from "./ResourceSelect";
import { TextValue } from "./TextValue";
import { VariablePicker } from "./VariablePicker";

export interface ValueProps {
  label?: string;
  "aria-label"?: string;
  description?: string;
  placeholder?: string;
  required?: boolean;
  size?: "xs";
  shape: Shape;
  value: unknown;
  /** `undefined` when it is cleared, so that nothing is stored. */
  onChange: (value: unknown) => void;
}

/** The control that suits a schema. */
export function ValueInput(props: ValueProps) {
  const { shape, value, onChange, ...given } = props;
  const fallback = shape["x-default"];
  const hint = typeof fallback === "object" ? undefined : TEXT.write(fallback) || undefined;
  const input = { placeholder: hint, ...given };
  const { placeholder: _, ...labels } = given;
  const text = <TextValue {...props} placeholder={input.placeholder} />;
  const picked = (control: ReactNode) => <OrVariable {...props}>{control}</OrVariable>;
  const setList = (list: string[]) => onChange(list.length ? list : undefined);

  if (shape["x-names"] === "channel") return <ChannelSelect {...labels} value={value} onChange={onChange} />;
  if (shape["x-case-name"]) return <CaseNameInput {...labels} value={TEXT.write(value)} onChange={onChange} />;
  // Text in a field of another type is a placeholder, or the beginning of one.
  if ((typeof value === "string" && !shape.enum?.includes(value)) || shape["x-expression"]) return text;
  if (shape["x-refers-to"] && shape.type === "integer")
    return <ResourceSelect {...labels} kind={shape["x-refers-to"]} value={value} onChange={onChange} />;
  if (shape.type === "boolean" && typeof fallback === "boolean")
    return picked(
      <Checkbox
        label={input.label}
        description={input.description}
        checked={value === undefined ? fallback : value === true}
        onChange={({ target: { checked } }) => onChange(checked === fallback ? undefined : checked)}
      />,
    );
  if (shape.enum || shape.type === "boolean") {
    const choices = shape.enum ?? [true, false];
    const name = (choice: unknown) => (typeof choice === "boolean" ? (choice ? "Yes" : "No") : TEXT.write(choice));
    return picked(
      <Select
        {...input}
        clearable
        placeholder={input.placeholder ?? (input.required ? "Choose one" : "Default")}
        data={[...new Set([...choices, value].map(name))].filter(Boolean)}
        value={name(value) || null}
        onChange={(next) => onChange(choices.find((choice) => name(choice) === next))}
      />,
    );
  }
  const list = value ?? [];
  if (shape.items?.type === "string" && Array.isArray(list) && list.every((item) => typeof item === "string")) {
    if (shape["x-usernames"]) return <MemberSelect {...labels} value={list} onChange={setList} />;
    const choices = shape.items.enum?.map(String);
    return picked(
      choices ? (
        <MultiSelect {...input} data={[...new Set([...choices, ...list])]} value={list} onChange={setList} />
      ) : (
        <TagsInput {...input} placeholder="Type one, then Enter" splitChars={[]} value={list} onChange={setList} />
      ),
    );
  }
  const map = value ?? {};
  if (isRecord(shape.additionalProperties) && isRecord(map))
    return (
      <Compound {...props}>
        <MapInput noun="entry" shape={shape.additionalProperties} value={map} onChange={onChange} />
      </Compound>
    );
  return text;
}

/** A button beside a control that has no text to insert into. It replaces the whole value with a placeholder. */
function WholeValuePicker({ label, shape, onChange }: ValueProps) {
  return !shape["x-verbatim"] && <VariablePicker field={label} onPick={(path) => onChange(asPlaceholder(path))} />;
}

function OrVariable({ children, ...props }: ValueProps & { children: ReactNode }) {
  return (
    <div className={classes.orVariable}>
      {children}
      <WholeValuePicker {...props} />
    </div>
  );
}

/** The heading of several controls that make one value. */
export function Compound({ children, ...props }: ValueProps & { children: ReactNode }) {
  const { label, description, required } = props;
  if (!label) return children;
  return (
    <fieldset className={classes.compound} aria-label={label}>
      <Group justify="space-between" wrap="nowrap" mb={4} pr={4}>
        <div>
          <Input.Label labelElement="div" required={required}>
            {label}
          </Input.Label>
          {description && <Input.Description>{description}</Input.Description>}
        </div>
        <WholeValuePicker {...props} />
      </Group>
      {children}
    </fieldset>
  );
}
