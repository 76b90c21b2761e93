import type { Schemas } from "../api/client";
import { origin } from "../triggers/origin";

/** Who or what started a task. */
export function taskStarter(task: Schemas["Task"]): string {
  const named = task.user_name || task.started_by || origin(task);
  if (named) return named;
  if (task.user_id) return "a deleted user";
  if (task.workflow_run_id) return `run #${task.workflow_run_id}`;
  return task.build_task_id ? `task #${task.build_task_id}` : "a trigger";
}

/** As in "Stopped by alice, then forced by bob". Empty if nobody stopped it. */
export function stoppedBy(stops?: Schemas["StopRecord"][] | null): string {
  const words = (stops ?? []).map(({ user, force }, index) => {
    const verb = index ? "then forced" : force ? "Force stopped" : "Stopped";
    return user ? `${verb} by ${user}` : verb;
  });
  return words.join() === "Stopped" ? "" : words.join(", ");
}
