import { Button, Modal } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconRefresh } from "@tabler/icons-react";
import { RerunForm } from "./RerunForm";
import { useRunTools } from "./RunContext";
import type { LiveRun } from "./useLiveRun";

/** For a run that has ended. A subflow is run again through its parent. */
export function RerunButton({ live }: { live: LiveRun }) {
  const [opened, { open, close }] = useDisclosure();
  if (!useRunTools().mayRun || !live.run.end || live.run.parent_execution_id) return null;
  return (
    <>
      <Button
        size="xs"
        variant={live.run.status === "success" ? "default" : "filled"}
        leftSection={<IconRefresh size={14} aria-hidden />}
        onClick={open}
      >
        Rerun
      </Button>
      <Modal opened={opened} onClose={close} size="lg" title={`Rerun ${live.name} #${live.run.id}`}>
        <RerunForm live={live} onClose={close} />
      </Modal>
    </>
  );
}
