import { PLAIN, parseLine, type Style } from "./ansi";

/** At 20 pixels a line, this also stays below the tallest element that browsers lay out. */
export const LIMITS = { lines: 500_000, characters: 48_000_000 };
/** What is drawn of one line. A browser takes seconds to lay out a megabyte. */
export const WIDEST = 10_000;

export interface LogLine {
  raw: string;
  /** Without its codes. */
  text: string;
  /** As the line before left it. */
  style: Style;
}

/** The end of a log, up to a limit. Lines keep their numbers, from 0, when earlier ones are dropped. */
export class LogBuffer {
  lines: LogLine[] = [];
  dropped = 0;
  widest = 0;
  /** The last line has no newline yet, and the next one takes its place. */
  hasUnfinished = false;
  private characters = 0;
  private style = PLAIN;

  constructor(private readonly limits = LIMITS) {}

  get total() {
    return this.dropped + this.lines.length;
  }

  append(raw: string, { unfinished = false } = {}) {
    const { spans, style } = parseLine(raw, this.style);
    const text = spans.map((span) => span.text).join("");
    if (this.hasUnfinished) this.lines.pop();
    this.lines.push({ raw, text, style: this.style });
    this.hasUnfinished = unfinished;
    this.widest = Math.max(this.widest, Math.min(text.length, WIDEST));
    if (unfinished) return;
    this.style = style;
    this.characters += raw.length;
    if (this.exceeds(this.lines.length, 1)) this.dropOldest();
  }

  private exceeds(lines: number, share: number) {
    return lines > this.limits.lines * share || this.characters > this.limits.characters * share;
  }

  /** A tenth at a time, because each drop moves all the rest. */
  private dropOldest() {
    let count = 0;
    while (this.exceeds(this.lines.length - count, 0.9)) this.characters -= this.lines[count++]?.raw.length ?? 0;
    this.lines.splice(0, count);
    this.dropped += count;
  }
}

/** Finds the lines that hold some text, in any case. As the log grows, it reads only what is new. */
export class LogSearch {
  readonly pattern: RegExp;
  private found: number[] = [];
  private searched = 0;

  constructor(
    private readonly log: LogBuffer,
    text: string,
  ) {
    this.pattern = new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "gi");
  }

  matches(): number[] {
    const { lines, dropped, total, hasUnfinished } = this.log;
    if (this.found.at(-1) === this.searched) this.found.pop();
    for (let number = Math.max(this.searched, dropped); number < total; number++) {
      if (lines[number - dropped]?.text.search(this.pattern) !== -1) this.found.push(number);
    }
    this.searched = hasUnfinished ? total - 1 : total;
    if ((this.found[0] ?? dropped) < dropped) this.found = this.found.filter((number) => number >= dropped);
    return this.found;
  }
}
