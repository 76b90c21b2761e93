import type { Schemas } from "../api/client";

export function runUrl(run: Pick<Schemas["Run"], "project_id" | "workflow_template_id" | "id">): string {
  return `/project/${run.project_id}/workflows/${run.workflow_template_id}/runs/${run.id}`;
}

export const runName = ({ id, workflow_name, version }: Schemas["RunName"]) =>
  `${workflow_name} ${version ?? `#${id}`}`;
