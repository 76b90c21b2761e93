import { useEffect, useState } from "react";
import { UNITS } from "./numbers";

/** The two largest units, as in "1h 5m". */
export function formatSeconds(seconds: number): string {
  if (seconds < 1) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  const first = UNITS.findIndex(([, size]) => seconds >= size);
  return UNITS.slice(first, first + 2)
    .map(([unit, size], index) => [Math.floor((index ? seconds % (UNITS[first]?.[1] ?? 1) : seconds) / size), unit])
    .filter(([count]) => count)
    .map((parts) => parts.join(""))
    .join(" ");
}

export function useNow(ticking = true, everyMs = 1000): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [ticking, everyMs]);
  return now;
}

export function Ago({ time }: { time: string }) {
  const seconds = (useNow(true, 20_000) - Date.parse(time)) / 1000;
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {seconds < 60 ? "just now" : `${formatSeconds(seconds).split(" ")[0]} ago`}
    </time>
  );
}

/** Counts up until there is an `end`. */
export function Duration({ start, end }: { start: string; end?: string | null }) {
  const now = useNow(!end);
  return formatSeconds(((end ? Date.parse(end) : now) - Date.parse(start)) / 1000);
}
