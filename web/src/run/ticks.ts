import { formatSeconds } from "../common/time";

const STEPS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200];
const DAY = 86_400;

/** Round times on an axis of `total` seconds, which leave room for their labels. */
export function ticks(total: number) {
  const step = STEPS.find((size) => total / size <= 5) ?? Math.ceil(total / 5 / DAY) * DAY;
  const labelOf = (seconds: number) => (step < 1 && total >= 1 ? `${seconds}s` : formatSeconds(seconds));
  return Array.from({ length: Math.ceil((0.92 * total) / step) }, (_, index) => ({
    seconds: index * step,
    label: index ? labelOf(index * step) : "0",
  }));
}
