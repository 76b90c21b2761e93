import { Button, Text } from "@mantine/core";
import { IconGitMerge, IconHistory, IconTrash } from "@tabler/icons-react";
import { useProject } from "../api/queries";
import classes from "./editor.module.css";
import type { Stored } from "./model/draft";
import { useAuthors } from "./queries";
import type { Saving } from "./useSaving";

export function NewerBanner({ base, newer, saving }: { base: Stored; newer: number; saving: Saving }) {
  return (
    <div className={classes.banner} data-warning role="alert">
      <IconGitMerge size={18} aria-hidden />
      <Text size="sm" flex={1} miw={240}>
        <b>
          {useAuthors(base, newer)} saved revision {newer}.
        </b>{" "}
        {saving.isDirty ? "Saving merges your edits with it." : `This is still revision ${base.revision}.`}
      </Text>
      <Button size="xs" variant="default" onClick={saving.startReview}>
        Show the changes
      </Button>
    </div>
  );
}

export function DeletedBanner({ saving }: { saving: Saving }) {
  const maySave = useProject().may.manageResources;
  return (
    <div className={classes.banner} data-warning role="alert">
      <IconTrash size={18} aria-hidden />
      <Text size="sm" flex={1} miw={240}>
        <b>This workflow has been deleted.</b> What you see is gone once you leave the page.
      </Text>
      {maySave && (
        <Button size="xs" loading={saving.isPending} onClick={saving.save}>
          Save as a new workflow
        </Button>
      )}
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
