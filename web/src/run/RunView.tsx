import { SegmentedControl } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useEffect, useEffectEvent, useState } from "react";
import { statusLook } from "../common/Status";
import { usePhone } from "../common/usePhone";
import { runStatus } from "../workflows/runStatus";
import { NodeDetails } from "./NodeDetails";
import { NodeList } from "./NodeList";
import { Notices } from "./Notices";
import { useRunTools } from "./RunContext";
import { RunFacts } from "./RunFacts";
import { RunGraph } from "./RunGraph";
import { RunHeader } from "./RunHeader";
import classes from "./run.module.css";
import { SidePanel } from "./SidePanel";
import { keyOfPath } from "./state";
import { Timeline } from "./Timeline";
import type { LiveRun } from "./useLiveRun";

interface Props {
  live: LiveRun;
  reconnecting: boolean;
  /** Why the details could not be fetched again. */
  refusal: Error | null;
}

export function RunView({ live, reconnecting, refusal }: Props) {
  const { run, nodes } = live;
  const { selected, taskId, replace, titleOf } = useRunTools();
  const phone = usePhone();
  const [view, setView] = useState(phone ? "List" : "Graph");
  useDocumentTitle(`${statusLook(runStatus(run)).label} · ${live.name} #${run.id} · Signalbox`);

  const failure = run.status === "failed" ? run.error?.path : undefined;
  const showFailure = useEffectEvent((path: string) => {
    if (!selected.node && !selected.about && !taskId) replace({ node: keyOfPath(path), path });
  });
  useEffect(() => {
    if (failure) showFailure(failure);
  }, [failure]);

  const node = nodes.find(({ key }) => key === selected.node);
  return (
    <div className={classes.page}>
      <RunHeader live={live} reconnecting={reconnecting}>
        <SegmentedControl size="xs" aria-label="View" data={["Graph", "List"]} value={view} onChange={setView} />
      </RunHeader>
      <Notices live={live} refusal={refusal} />
      <div className={classes.columns}>
        <div className={classes.main}>
          {view === "Graph" ? <RunGraph live={live} /> : <NodeList live={live} />}
          <Timeline live={live} initiallyOpen={!phone} />
        </div>
        {node && (
          <SidePanel title={titleOf(node)}>
            <NodeDetails node={node} approvals={live.approvals} />
          </SidePanel>
        )}
        {!node && selected.about && (
          <SidePanel title={`Run #${run.id}`}>
            <RunFacts live={live} />
          </SidePanel>
        )}
      </div>
    </div>
  );
}
