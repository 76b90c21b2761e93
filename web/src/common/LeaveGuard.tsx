import { Button, Group, getDefaultZIndex, Modal, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useEffect } from "react";
import { useBlocker } from "react-router";

const unsaved = new Set<{ ownPath?: string }>();

/** Has the user asked before they leave the page, while it `hasEdits`. Going to `ownPath` keeps the edits. */
export function useLeaveGuard(hasEdits: boolean, ownPath?: string) {
  useEffect(() => {
    if (!hasEdits) return;
    const edits = { ownPath };
    unsaved.add(edits);
    return () => void unsaved.delete(edits);
  }, [hasEdits, ownPath]);
}

/** Asks for every `useLeaveGuard`, because a router heeds only one blocker. */
export function LeaveGuard() {
  const blocker = useBlocker(
    ({ currentLocation: from, nextLocation: to }) =>
      to.pathname !== from.pathname && [...unsaved].some(({ ownPath }) => ownPath !== to.pathname),
  );
  useWindowEvent("beforeunload", (event) => unsaved.size && event.preventDefault());
  return (
    <Modal
      opened={blocker.state === "blocked"}
      onClose={() => blocker.reset?.()}
      title="Leave without saving?"
      zIndex={getDefaultZIndex("overlay")}
    >
      <Text size="sm">Your changes are not saved, and will be lost.</Text>
      <Group justify="flex-end" mt="md" gap="xs">
        <Button variant="default" data-autofocus onClick={() => blocker.reset?.()}>
          Keep editing
        </Button>
        <Button color="red" onClick={() => blocker.proceed?.()}>
          Discard changes
        </Button>
      </Group>
    </Modal>
  );
}
