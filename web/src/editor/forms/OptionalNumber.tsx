import { NumberInput, type NumberInputProps } from "@mantine/core";

interface Props extends Omit<NumberInputProps, "value" | "onChange"> {
  value?: number | null;
  onChange: (value: number | undefined) => void;
}

export function OptionalNumber({ value, onChange, ...input }: Props) {
  return (
    <NumberInput
      min={1}
      allowDecimal={false}
      allowNegative={false}
      hideControls
      {...input}
      value={value ?? ""}
      onChange={(next) => onChange(Number.isNaN(Number.parseFloat(String(next))) ? undefined : Number(next))}
    />
  );
}
