import { type ChangeEvent, useState } from "react";
import { isRecord } from "../../common/json";

type KeyOf<Values, Type> = {
  [Key in keyof Values]-?: Values[Key] extends Type | null | undefined ? Key : never;
}[keyof Values];

/** Props that tie inputs to fields. A change touches only its own field, so those without an input are kept. */
export function bind<Values extends object>(values: Values, onChange: (values: Values) => void) {
  const set = (change: Partial<Values>) => onChange({ ...values, ...change });
  const put = (key: keyof Values, value: unknown) => onChange({ ...values, [key]: value });
  return {
    values,
    set,
    text: (key: KeyOf<Values, string>) => ({
      value: (values[key] ?? "") as string,
      onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => put(key, event.currentTarget.value),
    }),
    flag: (key: KeyOf<Values, boolean>) => ({
      checked: Boolean(values[key]),
      onChange: (event: ChangeEvent<HTMLInputElement>) => put(key, event.currentTarget.checked),
    }),
    count: (key: KeyOf<Values, number>) => ({
      value: values[key] as number | null,
      onChange: (value?: number) => put(key, value ?? null),
    }),
    id: (key: KeyOf<Values, number>) => ({
      value: (values[key] ?? null) as number | null,
      onChange: (id: number | null) => put(key, id),
    }),
    list: (key: KeyOf<Values, string[]>) => ({
      value: (values[key] ?? []) as string[],
      onChange: (list: string[]) => put(key, list),
    }),
    choice: (key: KeyOf<Values, string>, labels: Record<string, string>) => ({
      data: choices(labels),
      value: (values[key] ?? null) as string | null,
      onChange: (value: string | null) => put(key, value),
    }),
  };
}

export const choices = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

export type Form<Values extends object> = ReturnType<typeof bind<Values>>;

const isEmpty = (value: unknown) => value === "" || (value instanceof Object && !Object.keys(value).length);

/** A field that was absent at `first` is absent again once it is cleared, since an empty value can beat a default. */
export function withoutCleared<Values>(values: Values, first: unknown): Values {
  if (!isRecord(values)) return values;
  const fields = Object.entries(values).flatMap(([name, value]) => {
    const was = isRecord(first) ? first[name] : undefined;
    const kept = withoutCleared(value, was);
    return was === undefined && isEmpty(kept) ? [] : [[name, kept]];
  });
  return Object.fromEntries(fields);
}

export function useForm<Values extends object>(first: Values): Form<Values> {
  const [values, setValues] = useState(first);
  return bind(values, (next) => setValues(withoutCleared(next, first)));
}
