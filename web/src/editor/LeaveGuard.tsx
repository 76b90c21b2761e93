import { Button, Group, Modal, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useBlocker } from "react-router";

export function LeaveGuard({ when, ownPath }: { when: boolean; ownPath: string }) {
  const blocker = useBlocker(({ nextLocation }) => when && nextLocation.pathname !== ownPath);
  useWindowEvent("beforeunload", (event) => when && event.preventDefault());
  return (
    <Modal opened={blocker.state === "blocked"} onClose={() => blocker.reset?.()} title="Leave without saving?">
      <Text size="sm">Your changes to this workflow are not saved, and will be lost.</Text>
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
