import { Button, Chip, Group, Text } from "@mantine/core";
import { IconPencil, IconRoute } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link, useParams, useSearchParams } from "react-router";
import { api, ask } from "../api/client";
import { useProject } from "../api/queries";
import { Loaded, Page } from "../common/Page";
import { statusLook } from "../common/Status";
import { RunButton } from "./RunButton";
import { RunList } from "./RunList";

const STATUSES = ["running", "approval", "success", "failed", "stopped"] as const;

export default function RunsPage() {
  const { id, url, may } = useProject();
  const workflowId = Number(useParams().workflowId);
  const [search, setSearch] = useSearchParams();
  const status = STATUSES.find((known) => known === search.get("status"));
  const params = { path: { project_id: id, workflow_id: workflowId } };
  const workflow = useQuery({
    queryKey: ["project", id, "workflows", workflowId, "heading"],
    queryFn: () => ask(api.GET("/api/project/{project_id}/workflows/{workflow_id}", { params })),
  });
  const GraphIcon = may.manageResources ? IconPencil : IconRoute;
  const actions = workflow.data && (
    <>
      <Button
        component={Link}
        to={`${url}/workflows/${workflowId}/edit`}
        variant="default"
        leftSection={<GraphIcon size={16} aria-hidden />}
      >
        {may.manageResources ? "Edit" : "View the graph"}
      </Button>
      <RunButton workflow={workflow.data} />
    </>
  );
  return (
    <Page title={workflow.data?.name ?? "Runs"} actions={actions}>
      <Loaded query={workflow}>
        {({ description }) => (
          <>
            {description && (
              <Text c="dimmed" size="sm" mt={-8} mb="md" style={{ overflowWrap: "anywhere" }}>
                {description}
              </Text>
            )}
            <Chip.Group
              multiple={false}
              value={status ?? "all"}
              onChange={(chosen) => setSearch(chosen === "all" ? {} : { status: chosen }, { replace: true })}
            >
              <Group gap={6} mb="sm" role="radiogroup" aria-label="Status">
                {["all", ...STATUSES].map((value) => (
                  <Chip key={value} name="status" value={value} size="xs" variant="outline">
                    {value === "all" ? "All runs" : statusLook(value).label}
                  </Chip>
                ))}
              </Group>
            </Chip.Group>
            <RunList workflowId={workflowId} status={status} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
