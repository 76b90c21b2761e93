import { useState } from "react";

export interface Place<Item> {
  key: string;
  /** As it last was while it was open. */
  item: Item;
  isOpen: boolean;
}

/**
 * Gives each item that waits for a person a place, and keeps it there once it is settled. New ones go to the end, so
 * that no other Approve slides under a pointer.
 */
export function usePlaces<Item>(open: Map<string, Item>) {
  const [known, setKnown] = useState(open);
  if ([...open].some(([key, item]) => known.get(key) !== item)) setKnown(new Map([...known, ...open]));
  const places = [...known].map(([key, item]): Place<Item> => ({ key, item, isOpen: open.has(key) }));
  return { places, clearSettled: () => setKnown(open) };
}
