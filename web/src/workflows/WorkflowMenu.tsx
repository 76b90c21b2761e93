import { ActionIcon, Menu, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconDots, IconHistory, IconPencil, IconRoute, IconTrash } from "@tabler/icons-react";
import { useQueryClient } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { useAction } from "../common/useAction";

export function WorkflowMenu({ workflow }: { workflow: Schemas["ShownWorkflow"] }) {
  const { id, url, may } = useProject();
  const queryClient = useQueryClient();
  const params = { path: { project_id: id, workflow_id: workflow.id } };
  const remove = useAction({
    mutationFn: () => ask(api.DELETE("/api/project/{project_id}/workflows/{workflow_id}", { params })),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ["project", id] }),
  });
  const confirm = () =>
    modals.openConfirmModal({
      title: `Delete ${workflow.name}?`,
      children: <Text size="sm">Its revisions and its runs go with it. This cannot be undone.</Text>,
      labels: { confirm: "Delete", cancel: "Cancel" },
      confirmProps: { color: "red" },
      onConfirm: () => remove.mutate(),
    });
  const GraphIcon = may.manageResources ? IconPencil : IconRoute;
  return (
    <Menu position="bottom-end" width={180} shadow="md">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" size={30} aria-label={`More for ${workflow.name}`}>
          <IconDots size={18} aria-hidden />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item component={Link} to={`${url}/workflows/${workflow.id}/edit`} leftSection={<GraphIcon size={16} />}>
          {may.manageResources ? "Edit" : "View the graph"}
        </Menu.Item>
        <Menu.Item component={Link} to={`${url}/workflows/${workflow.id}/runs`} leftSection={<IconHistory size={16} />}>
          Run history
        </Menu.Item>
        {may.manageResources && (
          <Menu.Item color="red" onClick={confirm} leftSection={<IconTrash size={16} />}>
            Delete
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}
