import { memo, type ReactNode } from "react";
import { parseLine, type Style } from "./ansi";
import { type LogLine, WIDEST } from "./LogBuffer";
import classes from "./log.module.css";

type Range = [start: number, end: number];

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

interface Props {
  line: LogLine;
  number: number;
  pattern?: RegExp;
  current: boolean;
}

export const LogRow = memo(function LogRow({ line, number, pattern, current }: Props) {
  const found = pattern ? [...line.text.matchAll(pattern)] : [];
  const matches = found.map((match): Range => [match.index, match.index + match[0].length]);
  const spans: ReactNode[] = [];
  let start = 0;
  for (const { text, style } of parseLine(line.raw, line.style).spans) {
    if (start >= WIDEST) break;
    spans.push(
      <span key={start} style={css(style)}>
        {marked(line.text, [start, start + text.length], matches)}
      </span>,
    );
    start += text.length;
  }
  return (
    <div className={classes.row} data-line={number + 1} aria-current={current || undefined}>
      {spans}
      {line.cut && <i> … The download has the rest of this line.</i>}
    </div>
  );
});
