import { memo, type ReactNode } from "react";
import { parseLine, type Style } from "./ansi";
import { type LogLine, WIDEST } from "./LogBuffer";
import classes from "./log.module.css";

type Range = [start: number, end: number];

const AROUND_A_MATCH = 200;

function css({ color, background, bold, dim, italic, underline }: Style) {
  const shown = color ?? (dim && "gray");
  return {
    color: shown ? `var(--ansi-${shown})` : undefined,
    background: background && `color-mix(in srgb, var(--ansi-${background}) 14%, transparent)`,
    fontWeight: bold ? 700 : undefined,
    fontStyle: italic ? "italic" : undefined,
    textDecoration: underline ? "underline" : undefined,
  };
}

/** The part of `text` from `start` to `end`. A match may begin or end in another span. */
function marked(text: string, [start, end]: Range, matches: Range[]): ReactNode[] {
  const parts: ReactNode[] = [];
  let position = start;
  for (const match of matches) {
    const [from, to] = [Math.max(match[0], start), Math.min(match[1], end)];
    if (from >= to) continue;
    parts.push(text.slice(position, from), <mark key={from}>{text.slice(from, to)}</mark>);
    position = to;
  }
  return [...parts, text.slice(position, end)];
}

/** The part of a line that is drawn: its beginning, unless its first match is further on. */
function drawnPart(text: string, pattern?: RegExp): Range {
  const match = pattern && text.length > WIDEST ? text.search(pattern) : -1;
  const from = match > WIDEST - AROUND_A_MATCH ? match - AROUND_A_MATCH : 0;
  return [from, Math.min(from + WIDEST, text.length)];
}

interface Props {
  line: LogLine;
  number?: number;
  pattern?: RegExp;
  current?: boolean;
  /** The height of the rows that are left out above it. */
  gap?: number;
}

export const LogRow = memo(function LogRow({ line, number, pattern, current, gap }: Props) {
  const [from, to] = drawnPart(line.text, pattern);
  const found = pattern ? [...line.text.slice(from, to).matchAll(pattern)] : [];
  const matches = found.map(({ index, 0: text }): Range => [from + index, from + index + text.length]);
  const spans: ReactNode[] = [];
  let start = 0;
  for (const { text, style } of parseLine(line.raw, line.style).spans) {
    const part: Range = [Math.max(start, from), Math.min(start + text.length, to)];
    if (part[0] < part[1]) {
      spans.push(
        <span key={start} style={css(style)}>
          {marked(line.text, part, matches)}
        </span>,
      );
    }
    start += text.length;
  }
  return (
    <div
      className={classes.row}
      style={gap ? { marginTop: gap } : undefined}
      data-line={number === undefined ? undefined : number + 1}
      data-from={from || undefined}
      aria-current={current || undefined}
    >
      {from > 0 && <i data-note={`From column ${(from + 1).toLocaleString()}: `} />}
      {spans}
      {to < line.text.length && <i data-note=" … The download has the rest of this line." />}
    </div>
  );
});
