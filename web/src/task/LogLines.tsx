import { Button } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { IconArrowDown } from "@tabler/icons-react";
import { type CSSProperties, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { LogBuffer, LogLine } from "./LogBuffer";
import { LogRow } from "./LogRow";
import classes from "./log.module.css";
import { useLogSelection } from "./useLogSelection";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 20;

interface Props {
  log: LogBuffer;
  pattern?: RegExp;
  /** The match to show. A new object brings it into view again. */
  target?: { number: number };
}

/** Draws only the rows in view. They are of one height, so that takes no measuring, however many there are. */
export function LogLines({ log, pattern, target }: Props) {
  const { ref: frame, height } = useElementSize();
  const scroller = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const { pinned, selectAllOnItsKey } = useLogSelection(log, sheet);
  const [top, setTop] = useState(0);
  const [following, setFollowing] = useState(true);
  const last = useRef({ top: 0, dropped: log.dropped });
  const { lines, dropped } = log;
  const fullHeight = lines.length * ROW_HEIGHT;

  function scrolled({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    // Only a move upwards lets go: the end also gets further away when lines arrive.
    if (scrollHeight - scrollTop - clientHeight < 2) setFollowing(!target || following);
    else if (scrollTop < last.current.top) setFollowing(false);
    last.current.top = scrollTop;
    setTop(scrollTop);
  }

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !height) return;
    const lost = (dropped - last.current.dropped) * ROW_HEIGHT;
    // The user may have scrolled up since the last scroll event.
    const leaving = !lost && element.scrollTop < Math.min(last.current.top, fullHeight - height);
    if (leaving || !(following || lost)) return;
    element.scrollTop = following ? fullHeight : last.current.top - lost;
    last.current = { top: element.scrollTop, dropped };
    setTop(element.scrollTop);
  }, [following, fullHeight, dropped, height]);

  useEffect(() => {
    const element = scroller.current;
    if (!element || !target) return;
    setFollowing(false);
    element.scrollTo({ top: (target.number - log.dropped) * ROW_HEIGHT - element.clientHeight / 2, left: 0 });
    setTop(element.scrollTop);
    const reveal = () =>
      element.querySelector("[aria-current] mark")?.scrollIntoView({ block: "nearest", inline: "center" });
    const request = requestAnimationFrame(reveal);
    return () => cancelAnimationFrame(request);
  }, [target, log]);

  const drawn = Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS;
  // Once lines are dropped, `top` is past the end. Rows drawn there would stretch the sheet, and its shrinking
  // back would pass for the user scrolling up.
  const first = Math.max(0, Math.min(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, lines.length - drawn));
  const inView = Array.from({ length: drawn }, (_, index) => dropped + first + index);
  const numbers = [...new Set([...inView, ...pinned])]
    .filter((number) => lines[number - dropped])
    .sort((a, b) => a - b);
  const sizes = {
    "--row": `${ROW_HEIGHT}px`,
    "--digits": `${String(log.total).length}ch`,
    "--widest": `${log.widest}ch`,
  };
  return (
    <div ref={frame} className={classes.frame} style={sizes as CSSProperties}>
      <div
        ref={scroller}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
        tabIndex={0}
        role="log"
        aria-live="off"
        aria-label="Log"
        className={classes.scroller}
        onKeyDown={selectAllOnItsKey}
        onScroll={(event) => scrolled(event.currentTarget)}
      >
        <div ref={sheet} className={classes.sheet} style={{ height: fullHeight }}>
          {numbers.map((number, index) => (
            <LogRow
              key={number}
              line={lines[number - dropped] as LogLine}
              number={number}
              gap={(number - (numbers[index - 1] ?? dropped - 1) - 1) * ROW_HEIGHT}
              pattern={pattern}
              current={number === target?.number}
            />
          ))}
        </div>
      </div>
      {!following && top + height < fullHeight && (
        <Button
          className={classes.follow}
          size="xs"
          leftSection={<IconArrowDown size={14} aria-hidden />}
          onClick={() => setFollowing(true)}
        >
          Go to the end
        </Button>
      )}
    </div>
  );
}
