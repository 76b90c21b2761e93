import { Button, Divider, Group, Text, TextInput, VisuallyHidden } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import {
  IconArrowBackUp,
  IconArrowForwardUp,
  IconArrowLeft,
  IconFlask,
  IconHistory,
  IconKeyboard,
  IconListDetails,
  IconSettings,
  IconWand,
} from "@tabler/icons-react";
import { useNavigate } from "react-router";
import { useProject } from "../api/queries";
import { RunButton } from "../workflows/RunButton";
import { useView } from "./board/useView";
import { useEditing } from "./context";
import classes from "./editor.module.css";
import { IconButton } from "./IconButton";
import { tidy } from "./model/draft";
import type { History } from "./model/history";
import type { Sheet } from "./panels/Inspector";
import type { Saving } from "./useSaving";

interface Props {
  history: History;
  onTravel: (direction: "undo" | "redo") => void;
  saving: Saving;
  sheet?: Sheet;
  onOpen: (sheet?: Sheet) => void;
}

export function Toolbar({ history, onTravel, saving, sheet, onOpen }: Props) {
  const { draft, edit, readOnly, selection } = useEditing();
  const { may, url } = useProject();
  const navigate = useNavigate();
  const view = useView();
  const { isDirty, isDeleted } = saving;
  const stored = isDeleted ? undefined : saving.stored;
  const canSave = !readOnly && !isDeleted && !saving.review && (isDirty || !stored);

  const travel = (direction: "undo" | "redo") => () => readOnly || onTravel(direction);
  useHotkeys([["mod+S", () => canSave && saving.save()]], []);
  useHotkeys([
    ["mod+Z", travel("undo")],
    ["mod+shift+Z", travel("redo")],
    ["mod+Y", travel("redo")],
  ]);

  function tidyUp() {
    const tidied = tidy(draft);
    edit(() => tidied);
    view.open(tidied.nodes);
  }

  function toggle(which: Sheet) {
    const pressed = sheet === which && selection.nodes.length + selection.edges.length !== 1;
    return { pressed, onClick: () => onOpen(pressed ? undefined : which) };
  }

  const state = isDirty ? "Unsaved changes" : stored ? `Saved as revision ${stored.revision}` : "Not saved yet";
  return (
    <div className={classes.toolbar}>
      <VisuallyHidden component="h1">{draft.name}</VisuallyHidden>
      <IconButton label="All workflows" icon={IconArrowLeft} onClick={() => navigate(`${url}/workflows`)} />
      <TextInput
        aria-label="Workflow name"
        variant="unstyled"
        classNames={{ input: classes.name }}
        readOnly={readOnly}
        value={draft.name}
        onChange={({ currentTarget: { value } }) => edit((old) => ({ ...old, name: value }), "name")}
      />
      <Text size="xs" c="dimmed" role="status" mr="auto">
        {may.manageResources ? state : "Read-only"}
      </Text>
      {!readOnly && (
        <>
          <IconButton label="Undo" icon={IconArrowBackUp} disabled={!history.past.length} onClick={travel("undo")} />
          <IconButton
            label="Redo"
            icon={IconArrowForwardUp}
            disabled={!history.future.length}
            onClick={travel("redo")}
          />
          <IconButton label="Tidy up" icon={IconWand} disabled={!draft.nodes.length} onClick={tidyUp} />
          <IconButton label="Shortcuts" icon={IconKeyboard} {...toggle("shortcuts")} />
          <Divider orientation="vertical" my={6} mx={4} />
        </>
      )}
      {stored && (
        <>
          <IconButton
            label="Runs"
            icon={IconListDetails}
            onClick={() => navigate(`${url}/workflows/${stored.id}/runs`)}
          />
          <IconButton label="Revisions" icon={IconHistory} {...toggle("revisions")} />
        </>
      )}
      <IconButton label="Settings and inputs" icon={IconSettings} {...toggle("settings")} />
      <Group gap="xs" ml={6}>
        {may.runTasks && (
          <Button
            size="xs"
            variant={sheet === "simulation" ? "light" : "default"}
            leftSection={<IconFlask size={14} aria-hidden />}
            aria-pressed={sheet === "simulation"}
            onClick={() => onOpen(sheet === "simulation" ? undefined : "simulation")}
          >
            Simulate
          </Button>
        )}
        {stored && (
          <span title={isDirty ? "Save first: a run uses the saved workflow" : undefined}>
            <RunButton
              workflow={{ ...stored.draft, id: stored.id, revision: stored.revision }}
              size="xs"
              variant="default"
              disabled={isDirty}
            />
          </span>
        )}
        {may.manageResources && (
          <Button size="xs" disabled={!canSave} loading={saving.isPending} onClick={() => saving.save()}>
            Save
          </Button>
        )}
      </Group>
    </div>
  );
}
