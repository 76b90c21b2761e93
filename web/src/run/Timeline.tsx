import { UnstyledButton } from "@mantine/core";
import { IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef, useState } from "react";
import { statusLook } from "../common/Status";
import { formatSeconds, useNow } from "../common/time";
import { StatusIcon } from "./NodeSummary";
import { useRunTools } from "./RunContext";
import { executionAt, executionStatus, labeller, shownStatus } from "./state";
import { ticks } from "./ticks";
import classes from "./timeline.module.css";
import type { LiveRun } from "./useLiveRun";

const ROW_HEIGHT = 24;

function Bars({ live: { run, nodes } }: { live: LiveRun }) {
  const { selected, select, titleOf } = useRunTools();
  const rows = useMemo(
    () =>
      nodes
        .flatMap((node) =>
          node.executions.map((execution) => ({ node, execution, began: Date.parse(execution.start) })),
        )
        .sort((a, b) => a.began - b.began || a.execution.path.length - b.execution.path.length),
    [nodes],
  );
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const now = useNow(!run.end);
  const start = Date.parse(run.start);
  const end = run.end ? Date.parse(run.end) : Math.max(now, Date.now(), rows.at(-1)?.began ?? 0);
  const total = Math.max(end - start, 1);
  const share = (ms: number) => `${(100 * ms) / total}%`;

  return (
    <>
      <div className={classes.axis} aria-hidden>
        <span className={classes.track}>
          {ticks(total / 1000).map(({ seconds, label }) => (
            <span key={seconds} style={{ left: share(seconds * 1000) }}>
              {label}
            </span>
          ))}
        </span>
      </div>
      <div ref={scroller} className={classes.rows}>
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map((item) => {
            const row = rows[item.index];
            if (!row) return null;
            const { node, execution, began } = row;
            const { path, attempt } = execution;
            const status =
              execution === node.shown && (!execution.end || node.stopping)
                ? shownStatus(node)
                : executionStatus(execution);
            const took = Math.max(0, (execution.end ? Date.parse(execution.end) : end) - began);
            return (
              <UnstyledButton
                key={`${path} ${attempt}`}
                className={classes.row}
                style={{ top: item.start, height: ROW_HEIGHT }}
                title={path}
                aria-pressed={selected.node === node.key && executionAt(node, selected) === execution}
                onClick={() => select({ node: node.key, path, attempt })}
              >
                <span className={classes.name} style={{ paddingLeft: 6 * (path.split("/").length - 1) }}>
                  <StatusIcon status={status} labelled /> {titleOf(node)} <small>{labeller(node)(execution)}</small>
                </span>
                <span className={classes.track}>
                  <span
                    className={classes.bar}
                    data-waits={["approval", "delay"].includes(node.node.kind ?? "") || undefined}
                    style={{
                      left: share(began - start),
                      width: share(took),
                      color: `var(--mantine-color-${statusLook(status).color}-5)`,
                    }}
                  />
                </span>
                <span className={classes.took}>{formatSeconds(took / 1000)}</span>
              </UnstyledButton>
            );
          })}
        </div>
      </div>
    </>
  );
}

/** Where the time went: a bar for each execution, striped where it only waited. */
export function Timeline({ live, initiallyOpen }: { live: LiveRun; initiallyOpen: boolean }) {
  const [open, setOpen] = useState(initiallyOpen);
  const Chevron = open ? IconChevronDown : IconChevronRight;
  return (
    <section aria-label="Timeline" className={classes.timeline} data-open={open || undefined}>
      <UnstyledButton className={classes.toggle} aria-expanded={open} onClick={() => setOpen(!open)}>
        <Chevron size={14} aria-hidden /> Timeline
      </UnstyledButton>
      {open && <Bars live={live} />}
    </section>
  );
}
