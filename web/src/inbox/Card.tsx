import { Anchor, Group, Paper, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { NamedRunLink } from "../run/RunLink";

interface Props {
  of: { project_id: number; project_name: string; parent?: Schemas["RunName"] | null };
  name: string;
  url: string;
  /** In the corner: its deadline or how it was settled. */
  badge: ReactNode;
  children: ReactNode;
}

/** The frame of an approval or a plan in the inbox. */
export function Card({ of: { project_id, project_name, parent }, name, url, badge, children }: Props) {
  return (
    <Paper component="article" aria-label={name} withBorder p="md" style={{ overflowWrap: "anywhere" }}>
      <Stack gap={2}>
        <Group justify="space-between" wrap="nowrap" mih={22}>
          <Text size="xs" c="dimmed" fw={600} truncate>
            {project_name}
          </Text>
          <Group flex="none">{badge}</Group>
        </Group>
        <Title order={2} size="h4">
          <Anchor component={Link} to={url} inherit>
            {name}
          </Anchor>
        </Title>
        {parent && (
          <Text size="sm">
            A subflow of <NamedRunLink projectId={project_id} run={parent} />
          </Text>
        )}
        {children}
      </Stack>
    </Paper>
  );
}
