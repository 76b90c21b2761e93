import { useUserName } from "../people/users";
import { origin } from "../triggers/origin";
import { NamedRunLink } from "./RunLink";
import type { LiveRun } from "./useLiveRun";

/** Who or what started a run. */
export function Starter({ live: { run, parent } }: { live: LiveRun }) {
  const name = useUserName(run.user_id) || run.username || origin(run);
  if (!parent) return name || run.trigger;
  return (
    <>
      {name && `${name} through `}
      <NamedRunLink projectId={run.project_id} run={parent} />
    </>
  );
}
