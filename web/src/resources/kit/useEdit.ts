import { useState } from "react";
import { Refusal } from "../../api/client";
import { type Clash, merge, same } from "../../common/merge";
import { bind, withoutCleared } from "./bind";

const LONGEST_VALUE = 200;

function describe({ path, theirs }: Clash): string {
  const what = path.slice(-2).join(" ").replaceAll("_", " ");
  if (theirs == null) return `removed ${what}`;
  const value = JSON.stringify(theirs);
  return `set ${what} to ${value.length > LONGEST_VALUE ? `${value.slice(0, LONGEST_VALUE)}…` : value}`;
}

interface Options<Item, Draft> {
  /** Undefined for a new one. */
  item: Item;
  draft: (item: Item) => Draft;
  save: (draft: Draft, item: Item) => Promise<unknown>;
  /** The item as the server has it now. */
  reload: () => Promise<Item | undefined>;
}

/** The form of something that others can change too. Their changes to other fields are kept, and a clash is shown. */
export function useEdit<Item, Draft extends object>({ item, draft, save, reload }: Options<Item, Draft>) {
  // `base` is what the edits were made on. It stays while the page behind the form is refreshed.
  const [{ base, first, values }, setState] = useState(() => ({ base: item, first: draft(item), values: draft(item) }));

  /** Moves the edits onto the newest version. */
  async function catchUp() {
    const latest = (await reload()) ?? base;
    const theirs = draft(latest);
    setState((old) => ({ base: latest, first: theirs, values: merge(old.first, old.values, theirs).merged }));
    return { latest, ...merge(first, values, theirs) };
  }

  async function submit() {
    try {
      await save(values, base);
    } catch (error) {
      if (!(base && error instanceof Refusal && error.status === 409)) throw error;
      const { latest, merged, clashes } = await catchUp();
      if (!clashes.length) return void (await save(merged, latest));
      throw new Error(
        `While you were editing, someone else ${clashes.map(describe).join(", and ")}. ` +
          "Your edits are kept here, and are not saved yet. Save again to use yours instead.",
      );
    }
  }

  const form = bind(values, (next) => setState((old) => ({ ...old, values: withoutCleared(next, first) })));
  return { form, edited: !same(values, first), submit, catchUp };
}
