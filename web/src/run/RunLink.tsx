import { Anchor } from "@mantine/core";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { runName, runUrl } from "../workflows/runUrl";
import { useRunTools } from "./RunContext";

/** To another run of the page's workflow. */
export function RunLink({ id }: { id: number }) {
  const { project_id, workflow_id } = useRunTools().path;
  return (
    <Anchor
      component={Link}
      to={runUrl({ project_id, workflow_template_id: workflow_id, id })}
      inherit
      underline="always"
    >
      run #{id}
    </Anchor>
  );
}

/** To a run of another workflow: a subflow, or its parent. */
export function NamedRunLink({ projectId, run }: { projectId: number; run: Schemas["RunName"] }) {
  return (
    <Anchor component={Link} to={runUrl({ ...run, project_id: projectId })} inherit underline="always">
      {runName(run)}
    </Anchor>
  );
}
