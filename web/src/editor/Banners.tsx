import { Button, Text } from "@mantine/core";
import { IconGitMerge, IconHistory } from "@tabler/icons-react";
import { useProject } from "../api/queries";
import classes from "./editor.module.css";
import type { Stored } from "./useSaving";

interface ConflictProps {
  theirs: Stored;
  isLooking: boolean;
  onLook: (at?: Stored) => void;
  onKeepMine: () => void;
  onTakeTheirs: () => void;
}

export function ConflictBanner({ theirs, isLooking, onLook, onKeepMine, onTakeTheirs }: ConflictProps) {
  return (
    <div className={classes.banner} data-warning role="alert">
      <IconGitMerge size={18} aria-hidden />
      <Text size="sm" flex={1} miw={240}>
        <b>Revision {theirs.revision} was saved while you were editing.</b>{" "}
        {isLooking ? "You are looking at it. Your edits are kept." : "If you save over it, it stays in the history."}
      </Text>
      <Button size="xs" variant="default" onClick={() => onLook(isLooking ? undefined : theirs)}>
        {isLooking ? "Back to my edits" : `Look at revision ${theirs.revision}`}
      </Button>
      <Button size="xs" variant="default" onClick={onTakeTheirs}>
        Continue from theirs
      </Button>
      <Button size="xs" onClick={onKeepMine}>
        Save mine over it
      </Button>
    </div>
  );
}

interface PreviewProps {
  revision: Stored;
  onBack: () => void;
  onRestore: () => void;
}

export function PreviewBanner({ revision, onBack, onRestore }: PreviewProps) {
  const mayRestore = useProject().may.manageResources;
  return (
    <div className={classes.banner} role="status">
      <IconHistory size={18} aria-hidden />
      <Text size="sm" flex={1} miw={240}>
        <b>You are looking at revision {revision.revision}.</b>{" "}
        {mayRestore && "Restore brings it into the editor, to be saved as a new revision."}
      </Text>
      <Button size="xs" variant="default" onClick={onBack}>
        Back
      </Button>
      {mayRestore && (
        <Button size="xs" onClick={onRestore}>
          Restore
        </Button>
      )}
    </div>
  );
}
