import { Text } from "@mantine/core";
import { useDebouncedValue, useDocumentTitle } from "@mantine/hooks";
import { modals } from "@mantine/modals";
import { useCallback, useEffect, useMemo, useReducer, useState } from "react";
import { useNavigate, useParams } from "react-router";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { useLeaveGuard } from "../common/LeaveGuard";
import { DeletedBanner, NewerBanner, PreviewBanner } from "./Banners";
import { Board } from "./board/Board";
import { MergeDialog } from "./changes/MergeDialog";
import { type Editing, EditingContext, type Selected } from "./context";
import classes from "./editor.module.css";
import { BLANK, lastId, NOTHING, type NodeType, outline, type Stored, storedOf } from "./model/draft";
import { advance } from "./model/history";
import { Palette } from "./Palette";
import { Problems } from "./Problems";
import { Inspector, type Sheet } from "./panels/Inspector";
import { useProblems } from "./queries";
import { SimulationContext, useSimulating } from "./simulation/useSimulation";
import { Toolbar } from "./Toolbar";
import { useSaving } from "./useSaving";

const PAUSE_MS = 350;

interface Props {
  /** Read once. A new workflow has none. */
  opened?: Schemas["ShownWorkflow"];
  nodeTypes: NodeType[];
  onCreated: (id: number) => void;
}

export function Editor({ opened, nodeTypes, onCreated }: Props) {
  const { may, url } = useProject();
  const [first] = useState(() => opened && storedOf(opened));
  const [history, dispatch] = useReducer(advance, { past: [], draft: first?.draft ?? BLANK, future: [] });
  const [preview, setPreview] = useState<Stored>();
  const [selection, select] = useState<Selected>(NOTHING);
  const [sheet, setSheet] = useState<Sheet>();
  const types = useMemo(() => new Map(nodeTypes.map((type) => [type.kind, type])), [nodeTypes]);
  const saving = useSaving(history.draft, first, types, (merged) => {
    dispatch({ restart: merged });
    look();
  });
  const { stored, newer, review, isDeleted } = saving;

  const draft = preview?.draft ?? history.draft;
  const readOnly = !may.manageResources || !!preview;
  const workflowId = isDeleted ? undefined : stored?.id;
  const nextNodeId = Math.max(stored?.lastNodeId ?? 0, lastId(draft.nodes)) + 1;
  const current = useMemo(() => outline(draft), [draft]);
  const [paused] = useDebouncedValue(current, PAUSE_MS);
  const settled = paused === current ? paused : undefined;
  const isChecked = may.runTasks || (!preview && !!workflowId);
  const problems = useProblems(isChecked ? paused : undefined, workflowId);
  const simulating = useSimulating(sheet === "simulation" ? paused : undefined, workflowId);
  const edit = useCallback<Editing["edit"]>(
    (change, topic) => readOnly || dispatch({ change, topic, time: Date.now() }),
    [readOnly],
  );
  const editing = useMemo(
    () => ({ draft, settled, types, readOnly, workflowId, nextNodeId, edit, selection, select }),
    [draft, settled, types, readOnly, workflowId, nextNodeId, edit, selection],
  );

  useDocumentTitle(`${saving.isDirty ? "• " : ""}${draft.name} · Signalbox`);
  useLeaveGuard(saving.isDirty || (isDeleted && may.manageResources), `${url}/workflows/${workflowId}/edit`);
  const navigate = useNavigate();
  const idInUrl = Number(useParams().workflowId) || undefined;
  useEffect(() => {
    if (!workflowId || workflowId === idInUrl) return;
    if (!idInUrl) onCreated(workflowId);
    navigate(`${url}/workflows/${workflowId}/edit`, { replace: true });
  }, [workflowId, idInUrl, onCreated, navigate, url]);

  function look(at?: Stored) {
    setPreview(at);
    select(NOTHING);
  }

  function restore(revision: Stored) {
    // As an edit like any other, so that undo brings back what it replaces.
    function replace() {
      dispatch({ change: () => revision.draft, time: Date.now() });
      look();
    }
    if (!saving.isDirty) return replace();
    modals.openConfirmModal({
      title: `Restore revision ${revision.revision}?`,
      children: <Text size="sm">It replaces your changes, which are not saved.</Text>,
      labels: { confirm: "Discard changes", cancel: "Keep my changes" },
      confirmProps: { color: "red" },
      onConfirm: replace,
      onCancel: () => look(),
    });
  }

  function open(next?: Sheet) {
    setSheet(next);
    select(NOTHING);
  }

  return (
    <EditingContext value={editing}>
      <div className={classes.editor}>
        <Toolbar history={history} onTravel={dispatch} saving={saving} sheet={sheet} onOpen={open} />
        {isDeleted && <DeletedBanner saving={saving} />}
        {stored && newer && <NewerBanner base={stored} newer={newer} saving={saving} />}
        {preview && <PreviewBanner revision={preview} onBack={() => look()} onRestore={() => restore(preview)} />}
        {stored && review && (
          <MergeDialog
            key={review.theirs.revision}
            base={stored}
            mine={history.draft}
            review={review}
            saving={saving}
          />
        )}
        <div className={classes.columns}>
          {!readOnly && !simulating && <Palette />}
          <SimulationContext value={simulating}>
            <div className={classes.middle}>
              <Board problems={isChecked ? problems.data : undefined} revision={preview?.revision} />
              {isChecked && draft.nodes.length > 0 && (
                <Problems
                  problems={problems.data}
                  error={problems.error}
                  isStale={!settled || problems.isPlaceholderData}
                  onOpenSettings={() => open("settings")}
                />
              )}
            </div>
            <Inspector sheet={sheet} onCloseSheet={() => open()} shown={preview ?? stored} onLook={look} />
          </SimulationContext>
        </div>
      </div>
    </EditingContext>
  );
}
