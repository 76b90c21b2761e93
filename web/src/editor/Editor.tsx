import { useDebouncedValue, useDocumentTitle } from "@mantine/hooks";
import { useCallback, useEffect, useMemo, useReducer, useState } from "react";
import { useNavigate, useParams } from "react-router";
import type { Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { useLeaveGuard } from "../common/LeaveGuard";
import { ConflictBanner, PreviewBanner } from "./Banners";
import { Board } from "./board/Board";
import { type Editing, EditingContext, type Selected } from "./context";
import classes from "./editor.module.css";
import { BLANK, NOTHING, type NodeType, outline } from "./model/draft";
import { advance } from "./model/history";
import { Palette } from "./Palette";
import { Problems } from "./Problems";
import { Inspector, type Sheet } from "./panels/Inspector";
import { useProblems } from "./queries";
import { SimulationContext, useSimulating } from "./simulation/useSimulation";
import { Toolbar } from "./Toolbar";
import { type Stored, storedOf, useSaving } from "./useSaving";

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
  const saving = useSaving(history.draft, first);
  const [preview, setPreview] = useState<Stored>();
  const [selection, select] = useState<Selected>(NOTHING);
  const [sheet, setSheet] = useState<Sheet>();

  const draft = preview?.draft ?? history.draft;
  const readOnly = !may.manageResources || !!preview;
  const workflowId = saving.stored?.id;
  const current = useMemo(() => outline(draft), [draft]);
  const [paused] = useDebouncedValue(current, PAUSE_MS);
  const settled = paused === current ? paused : undefined;
  const isChecked = may.runTasks || (!preview && !!workflowId);
  const problems = useProblems(isChecked ? paused : undefined, workflowId);
  const simulating = useSimulating(sheet === "simulation" ? paused : undefined, workflowId);
  const types = useMemo(() => new Map(nodeTypes.map((type) => [type.kind, type])), [nodeTypes]);
  const edit = useCallback<Editing["edit"]>(
    (change, topic) => readOnly || dispatch({ change, topic, time: Date.now() }),
    [readOnly],
  );
  const editing = useMemo(
    () => ({ draft, settled, types, readOnly, workflowId, edit, selection, select }),
    [draft, settled, types, readOnly, workflowId, edit, selection],
  );

  useDocumentTitle(`${saving.isDirty ? "• " : ""}${draft.name} · Signalbox`);
  useLeaveGuard(saving.isDirty, `${url}/workflows/${workflowId}/edit`);
  const navigate = useNavigate();
  const isNewInUrl = !useParams().workflowId;
  useEffect(() => {
    if (!workflowId || !isNewInUrl) return;
    onCreated(workflowId);
    navigate(`${url}/workflows/${workflowId}/edit`, { replace: true });
  }, [workflowId, isNewInUrl, onCreated, navigate, url]);

  function look(at?: Stored) {
    setPreview(at);
    select(NOTHING);
  }

  /** As an edit like any other, so that undo brings back what it replaces. */
  function adopt(revision: Stored) {
    dispatch({ change: () => revision.draft, time: Date.now() });
    look();
  }

  function open(next?: Sheet) {
    setSheet(next);
    select(NOTHING);
  }

  const { conflict } = saving;
  return (
    <EditingContext value={editing}>
      <div className={classes.editor}>
        <Toolbar history={history} onTravel={dispatch} saving={saving} sheet={sheet} onOpen={open} />
        {conflict && (
          <ConflictBanner
            theirs={conflict}
            isLooking={preview === conflict}
            onLook={look}
            onKeepMine={() => {
              look();
              saving.save(conflict);
            }}
            onTakeTheirs={() => {
              saving.settle(conflict);
              adopt(conflict);
            }}
          />
        )}
        {preview && preview !== conflict && (
          <PreviewBanner revision={preview} onBack={() => look()} onRestore={() => adopt(preview)} />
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
            <Inspector sheet={sheet} onCloseSheet={() => open()} shown={preview ?? saving.stored} onLook={look} />
          </SimulationContext>
        </div>
      </div>
    </EditingContext>
  );
}
