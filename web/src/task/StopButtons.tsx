import { Button, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconPlayerStopFilled } from "@tabler/icons-react";
import { useAction } from "../common/useAction";

const EFFECTS = {
  run: {
    gentle: "Running tasks get time to finish cleanly, pending approvals are rejected, and “finally” branches run.",
    forced: "Every process is killed at once, and no “finally” branch runs. Work may be left half done.",
  },
  task: {
    gentle: "Its processes get time to finish cleanly. In a workflow, its node fails.",
    forced: "Its processes are killed at once. Work may be left half done.",
  },
};

interface Props {
  what: keyof typeof EFFECTS;
  /** It has been asked to stop, so only force is left. */
  stopping: boolean;
  stop: (force: boolean) => Promise<unknown>;
}

export function StopButtons({ what, stopping, stop }: Props) {
  const { mutate, isPending } = useAction({ mutationFn: stop });

  function askFirst(verb: string, force: boolean) {
    modals.openConfirmModal({
      title: `${verb} this ${what}?`,
      children: <Text size="sm">{EFFECTS[what][force ? "forced" : "gentle"]}</Text>,
      labels: { confirm: `${verb} the ${what}`, cancel: "Cancel" },
      confirmProps: { color: "red" },
      zIndex: 300,
      onConfirm: () => mutate(force),
    });
  }

  return (
    <Button.Group>
      {!stopping && (
        <Button
          size="xs"
          variant="default"
          leftSection={<IconPlayerStopFilled size={14} aria-hidden />}
          loading={isPending}
          onClick={() => askFirst("Stop", false)}
        >
          Stop
        </Button>
      )}
      <Button
        size="xs"
        variant={stopping ? "light" : "default"}
        color="red"
        onClick={() => askFirst("Force stop", true)}
      >
        Force stop
      </Button>
    </Button.Group>
  );
}
