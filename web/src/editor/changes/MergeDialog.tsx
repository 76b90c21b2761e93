import { Button, Group, Modal, Radio, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useMemo, useState } from "react";
import { useEditing } from "../context";
import type { Draft, Stored } from "../model/draft";
import { type Choices, type Conflict, merge, type Side } from "../model/merge";
import { useAuthors } from "../queries";
import type { Review, Saving } from "../useSaving";
import { Changes, fieldName, useWriter } from "./Changes";
import classes from "./changes.module.css";

interface Props {
  base: Stored;
  mine: Draft;
  review: Review;
  saving: Saving;
}

/** Shows what someone else saved, and asks about each thing that both people edited. */
export function MergeDialog({ base, mine, review, saving }: Props) {
  const { types } = useEditing();
  const { theirs, thenSave } = review;
  const authors = useAuthors(base, theirs.revision);
  const [choices, setChoices] = useState<Choices>({});
  const merged = useMemo(() => merge(base, mine, theirs, types, choices), [base, mine, theirs, types, choices]);
  const chosen = ({ id, suggested }: Conflict) => choices[id] ?? suggested;
  const action = thenSave ? "Merge and save" : saving.isDirty ? "Merge with my edits" : "Load it";
  return (
    <Modal opened size="lg" onClose={saving.cancelReview} title={`${authors} saved revision ${theirs.revision}`}>
      <Stack>
        {merged.conflicts.length > 0 && (
          <Text size="sm">You both edited these. Choose what to keep of each. All other edits are merged.</Text>
        )}
        {merged.conflicts.map((conflict) => (
          <Choice
            key={conflict.id}
            conflict={conflict}
            authors={authors}
            value={chosen(conflict)}
            onChange={(side) => setChoices({ ...choices, [conflict.id]: side })}
          />
        ))}
        <Title order={3} size="h6">
          Their changes since revision {base.revision}
        </Title>
        <Changes before={base.draft} after={theirs.draft} />
        <Group justify="flex-end" gap="xs" className={classes.actions}>
          <Button variant="default" onClick={saving.cancelReview}>
            Cancel
          </Button>
          <Button disabled={!merged.conflicts.every(chosen)} onClick={() => saving.finishReview(review, merged)}>
            {action}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

interface ChoiceProps {
  conflict: Conflict;
  authors: string;
  value?: Side;
  onChange: (side: Side) => void;
}

function Choice({ conflict, authors, value, onChange }: ChoiceProps) {
  const { subject, field } = conflict;
  const write = useWriter();

  function describe(side: Side): string {
    const held = conflict[side];
    if (field) return write(field, held);
    if (!held) return "Delete it";
    return ["Keep it", ...Object.entries(held).map(([name, now]) => `${fieldName(name)}: ${write(name, now)}`)].join(
      "\n",
    );
  }

  const option = (side: Side, label: string) => (
    <Radio
      value={side}
      className={classes.option}
      label={
        <>
          {label} <span className={classes.value}>{describe(side)}</span>
        </>
      }
    />
  );
  return (
    <Radio.Group
      label={field ? `${subject}: ${fieldName(field)}` : subject}
      value={value ?? null}
      onChange={(side) => onChange(side as Side)}
    >
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs" mt={4}>
        {option("mine", "Mine")}
        {option("theirs", `Theirs (${authors})`)}
      </SimpleGrid>
    </Radio.Group>
  );
}
