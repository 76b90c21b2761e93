import { type KeyboardEvent, type RefObject, useEffect, useState } from "react";
import { flushSync } from "react-dom";
import type { LogBuffer } from "./LogBuffer";

interface Point {
  line: number;
  column: number;
}

/** The place in the log of one end of a selection. It has none if it is outside the rows. */
function pointAt(sheet: HTMLElement, node: Node, offset: number): Point | undefined {
  if (node === sheet) {
    const row = sheet.children[offset];
    const last = sheet.lastElementChild;
    return row ? pointAt(sheet, row, 0) : last ? pointAt(sheet, last, last.childNodes.length) : undefined;
  }
  const row = (node instanceof Element ? node : node.parentElement)?.closest<HTMLElement>("[data-line]");
  if (!row || !sheet.contains(row)) return undefined;
  const before = new Range();
  before.setStart(row, 0);
  before.setEnd(node, offset);
  return { line: Number(row.dataset.line) - 1, column: Number(row.dataset.from ?? 0) + before.toString().length };
}

function selectedEnds(sheet: HTMLElement | null) {
  const selection = document.getSelection();
  if (!sheet || !selection?.rangeCount) return [];
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  return [pointAt(sheet, startContainer, startOffset), pointAt(sheet, endContainer, endOffset)];
}

function textBetween({ lines, dropped }: LogBuffer, start: Point, end: Point): string {
  const chosen = lines.slice(Math.max(0, start.line - dropped), end.line - dropped + 1);
  return chosen
    .map(({ text }, index) =>
      text.slice(index ? 0 : start.column, index === chosen.length - 1 ? end.column : undefined),
    )
    .join("\n");
}

/**
 * Lets a selection span more rows than are drawn. `pinned` are the lines at its ends, whose rows must stay in the
 * page, and a copy takes those between from the log.
 */
export function useLogSelection(log: LogBuffer, sheet: RefObject<HTMLElement | null>) {
  const [first, setFirst] = useState<number>();
  const [last, setLast] = useState<number>();

  useEffect(() => {
    function pin() {
      const [start, end] = selectedEnds(sheet.current);
      setFirst(start?.line);
      setLast(end?.line);
    }
    function copy(event: ClipboardEvent) {
      const [start, end] = selectedEnds(sheet.current);
      if (!start || !end || start.line === end.line) return;
      event.clipboardData?.setData("text/plain", textBetween(log, start, end));
      event.preventDefault();
    }
    const listening = new AbortController();
    document.addEventListener("selectionchange", pin, listening);
    document.addEventListener("copy", copy, listening);
    return () => listening.abort();
  }, [log, sheet]);

  function selectAllOnItsKey(event: KeyboardEvent) {
    if (event.key !== "a" || !(event.ctrlKey || event.metaKey) || !sheet.current) return;
    event.preventDefault();
    flushSync(() => {
      setFirst(log.dropped);
      setLast(log.total - 1);
    });
    document.getSelection()?.selectAllChildren(sheet.current);
  }

  return { pinned: [first, last].filter((line) => line !== undefined), selectAllOnItsKey };
}
