import { Stack, Text } from "@mantine/core";
import { useMemo } from "react";
import { Portions } from "../../common/ShowMore";
import { useItems } from "../../resources/collections";
import { type Change, diff } from "../model/diff";
import type { Draft } from "../model/draft";
import classes from "./changes.module.css";

/** "config.auth_key_id" reads better as "Auth key". */
export function fieldName(name: string): string {
  const words = name.replace(/^(config|task_params)\.|_id$/g, "").replace(/[._]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Writes a field's value as text, and a template by its name. */
export function useWriter() {
  const templates = useItems("templates");
  return (field: string, value: unknown): string => {
    const shown = (field === "template_id" && templates?.find(({ id }) => id === value)?.name) || value;
    if (shown === undefined) return "Not set";
    return typeof shown === "string" && shown ? shown : JSON.stringify(shown);
  };
}

function Field({ name, before, after }: Change["fields"][number]) {
  const write = useWriter();
  return (
    <div className={classes.field}>
      <span>{fieldName(name)}</span>
      <div className={classes.value}>
        {before !== undefined && <del>{write(name, before)}</del>}
        {after !== undefined && <ins>{write(name, after)}</ins>}
      </div>
    </div>
  );
}

/** The diff of two drafts. */
export function Changes({ before, after }: { before: Draft; after: Draft }) {
  const changes = useMemo(() => diff(before, after), [before, after]);
  return (
    <Stack gap="xs" role="group" aria-label="Changes">
      {!changes.length && <Text size="sm">Nothing changed.</Text>}
      <Portions items={changes} plural="changes">
        {(shown) =>
          shown.map(({ id, subject, verb, fields }) => (
            <div key={id}>
              <Text size="sm">
                <b>{subject}</b> {verb}
              </Text>
              {fields.map((field) => (
                <Field key={field.name} {...field} />
              ))}
            </div>
          ))
        }
      </Portions>
    </Stack>
  );
}
