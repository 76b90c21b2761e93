export const COLOURS = ["gray", "red", "green", "yellow", "blue", "magenta", "cyan", "white"] as const;

type Colour = (typeof COLOURS)[number];

export interface Style {
  color?: Colour;
  background?: Colour;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
}

export interface Span {
  text: string;
  style: Style;
}

export const PLAIN: Style = {};

// A control sequence, an operating system command such as a link, any other escape, or a control character.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROL = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?|[\x00-\x08\x0b-\x1f]/g;

const SWITCHES: Record<number, Style> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  39: { color: undefined },
  49: { background: undefined },
};

/** Exact colours were chosen for someone else's background. The nearest of ours is readable in both themes. */
function nearest(channels: number[]): Colour | undefined {
  const [low, high] = [Math.min(...channels), Math.max(...channels)];
  if (high - low < 40) return high < 160 ? "gray" : "white";
  return COLOURS[channels.reduce((index, value, bit) => index + (value > (low + high) / 2 ? 1 << bit : 0), 0)];
}

/** Takes the arguments of code 38 or 48 off the front of `codes`. */
function extendedColour(codes: number[]): Colour | undefined {
  if (codes.shift() === 2) return nearest(codes.splice(0, 3));
  const index = codes.shift() ?? 0;
  if (index < 16) return COLOURS[index % 8];
  if (index >= 232) return nearest([(index - 232) * 10]);
  return nearest([36, 6, 1].map((step) => (Math.floor((index - 16) / step) % 6) * 51));
}

function restyled(before: Style, parameters: string): Style {
  const codes = parameters.split(/[;:]+/).map(Number);
  let style = before;
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const tens = Math.floor(code / 10);
    if (code === 0) style = PLAIN;
    else if (code in SWITCHES) style = { ...style, ...SWITCHES[code] };
    else if ([3, 4, 9, 10].includes(tens)) {
      const colour = code === 38 || code === 48 ? extendedColour(codes) : COLOURS[code % 10];
      style = { ...style, [tens % 3 === 0 ? "color" : "background"]: colour };
    }
  }
  return style;
}

/** What a line shows, and the style that the next one begins with. Text after a carriage return replaces the line. */
export function parseLine(line: string, initial: Style): { spans: Span[]; style: Style } {
  let spans: Span[] = [];
  let style = initial;
  let position = 0;
  let returned = false;

  function takeUpTo(end: number) {
    if (end === position) return;
    if (returned) spans = [];
    returned = false;
    spans.push({ text: line.slice(position, end), style });
  }

  for (let match = CONTROL.exec(line); match; match = CONTROL.exec(line)) {
    takeUpTo(match.index);
    position = CONTROL.lastIndex;
    if (match[2] === "m") style = restyled(style, match[1] ?? "");
    else if (match[0] === "\r" || match[2] === "G") returned = true;
  }
  takeUpTo(line.length);
  return { spans, style };
}
