import { ActionIcon, Anchor, Divider, Group, Menu, Text } from "@mantine/core";
import { IconCheck, IconLayoutGrid, IconSelector } from "@tabler/icons-react";
import { Link, useParams } from "react-router";
import { useProjects } from "./projects";

export function ProjectSwitcher() {
  const { projectId } = useParams();
  const projects = useProjects().data ?? [];
  const current = projects.find(({ id }) => id === Number(projectId));
  if (!current) return null;
  return (
    <Group gap={4} wrap="nowrap" miw={0}>
      <Divider orientation="vertical" my={4} mr="xs" ml={4} visibleFrom="sm" />
      <Anchor component={Link} to={`/project/${current.id}/workflows`} c="inherit" size="sm" fw={600} truncate>
        {current.name}
      </Anchor>
      <Menu position="bottom-start" width={260} shadow="md">
        <Menu.Target>
          <ActionIcon variant="subtle" color="gray" aria-label="Switch project">
            <IconSelector size={16} aria-hidden />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown mah="70dvh" style={{ overflowY: "auto" }}>
          <Menu.Item component={Link} to="/" leftSection={<IconLayoutGrid size={16} aria-hidden />}>
            All projects
          </Menu.Item>
          <Menu.Divider />
          {projects.map(({ id, name }) => (
            <Menu.Item
              key={id}
              component={Link}
              to={`/project/${id}/workflows`}
              aria-current={id === current.id}
              rightSection={id === current.id && <IconCheck size={16} aria-hidden />}
            >
              <Text span display="block" size="sm" maw={200} truncate>
                {name}
              </Text>
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
    </Group>
  );
}
