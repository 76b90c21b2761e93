import { api, ask, type Schemas } from "../api/client";

const BUILD = {
  name: "Example: build",
  script: `image="shop:$SEMAPHORE_WORKFLOW_VERSION"
echo "Building $image"

# What a task writes here reaches the tasks after it.
printf '{"image": "%s"}' "$image" > "$SEMAPHORE_OUTPUTS_FILE"
`,
};

const DEPLOY = {
  name: "Example: deploy",
  script: 'echo "This is where $image would be deployed"\n',
  survey_vars: [{ name: "image", required: true, target: "env" as const }],
};

/** A harmless release: build, approval, deploy. Templates that an earlier example left are used again. */
export async function addExample(projectId: number): Promise<Schemas["ShownWorkflow"]> {
  const params = { path: { project_id: projectId } };
  const existing = await ask(api.GET("/api/project/{project_id}/templates", { params }));
  const templateId = async (fields: typeof BUILD) => {
    const body = { ...fields, app: "bash" as const };
    const found = existing.find(({ name }) => name === fields.name);
    return (found ?? (await ask(api.POST("/api/project/{project_id}/templates", { params, body })))).id;
  };
  const body = {
    name: "Example release",
    description: "Builds, asks for approval, then deploys. Its scripts only print.",
    start_version: "1.0.0",
    nodes: [
      { id: 1, key: "build", title: "Build", template_id: await templateId(BUILD) },
      { id: 2, key: "gate", title: "Sign-off", kind: "approval", approval_message: "Deploy {{nodes.build.image}}?" },
      { id: 3, key: "deploy", title: "Deploy", template_id: await templateId(DEPLOY) },
    ],
    edges: [
      { source_node_id: 1, destination_node_id: 2 },
      { source_node_id: 2, destination_node_id: 3 },
    ],
  };
  return ask(api.POST("/api/project/{project_id}/workflows", { params, body }));
}
