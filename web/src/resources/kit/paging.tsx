import { Button, Group } from "@mantine/core";
import { useState } from "react";

const PAGE_SIZE = 25;

/** Pages of a newest-first list. One item more than a page is asked for, which tells whether older ones exist. */
export function usePaging() {
  const [starts, setStarts] = useState<number[]>([]);
  return {
    query: { limit: PAGE_SIZE + 1, before: starts.at(-1) },
    reset: () => setStarts([]),
    page: <Item,>(items: Item[]) => items.slice(0, PAGE_SIZE),
    buttons(items: { id: number }[]) {
      const last = items.length > PAGE_SIZE ? items[PAGE_SIZE - 1] : undefined;
      if (!last && !starts.length) return null;
      return (
        <Group justify="flex-end" gap="xs" mt="md">
          <Button variant="default" disabled={!starts.length} onClick={() => setStarts(starts.slice(0, -1))}>
            Newer
          </Button>
          <Button variant="default" disabled={!last} onClick={() => last && setStarts([...starts, last.id])}>
            Older
          </Button>
        </Group>
      );
    },
  };
}
