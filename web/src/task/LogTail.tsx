import { useLayoutEffect, useMemo, useRef } from "react";
import { LogBuffer } from "./LogBuffer";
import { LogRow } from "./LogRow";
import classes from "./log.module.css";

/** What the server keeps of a failed task's log, in its node's result. */
const TAIL_BYTES = 4096;

/** The end of a log, in its colours. It opens at the last line, where the error is. */
export function LogTail({ text }: { text: string }) {
  const scroller = useRef<HTMLDivElement>(null);
  const lines = useMemo(() => {
    const log = new LogBuffer();
    const raw = text.replace(/\n$/, "").split("\n");
    // The first line may begin in the middle of an escape code.
    const isCut = new Blob([text]).size >= TAIL_BYTES && raw.length > 1;
    for (const line of raw.slice(isCut ? 1 : 0)) log.append(line);
    return log.lines;
  }, [text]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: other lines have another end
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [lines]);
  return (
    <div className={classes.frame}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <section ref={scroller} tabIndex={0} aria-label="End of the log" className={classes.tail}>
        {lines.map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move
          <LogRow key={index} line={line} />
        ))}
      </section>
    </div>
  );
}
