import type { Schemas } from "../api/client";

/** A run's status, told more exactly where it waits for a person or for its processes to end. */
export function runStatus({ status, end, waits_for }: Schemas["Run"]): string {
  if (end) return status;
  if (status === "stopped") return "stopping";
  return waits_for === "confirmation" ? "waiting_confirmation" : (waits_for ?? status);
}
