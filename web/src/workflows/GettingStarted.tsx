import { Anchor, Button, Divider, Group, Paper, SimpleGrid, Stack, Text, ThemeIcon, Title } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useProject } from "../api/queries";
import { Empty } from "../common/Page";
import { useAction } from "../common/useAction";
import { useItems } from "../resources/collections";
import { addExample } from "./example";

function Step({ mark, title, children }: { mark: ReactNode; title: ReactNode; children: ReactNode }) {
  return (
    <Group wrap="nowrap" align="flex-start" gap="sm">
      <ThemeIcon variant="light" radius="xl" fz="sm" fw={650}>
        {mark}
      </ThemeIcon>
      <Stack gap={2} mt={2}>
        <Title order={3} size="h5">
          {title}
        </Title>
        <Text size="sm" c="dimmed">
          {children}
        </Text>
      </Stack>
    </Group>
  );
}

export function GettingStarted() {
  const { id, url, may } = useProject();
  const hasTemplate = Boolean(useItems("templates")?.length);
  const queryClient = useQueryClient();
  const example = useAction({
    mutationFn: () => addExample(id),
    onSettled: () => queryClient.invalidateQueries({ queryKey: ["project", id] }),
  });
  if (!may.manageResources) {
    return <Empty title="No workflows yet">A manager or an owner of this project can draw the first one.</Empty>;
  }
  const link = (path: string, text: string) => (
    <Anchor component={Link} to={`${url}/${path}`} inherit>
      {text}
    </Anchor>
  );
  return (
    <Paper withBorder p="xl">
      <Title order={2} size="h4" mb="lg">
        Three steps to a first run
      </Title>
      <SimpleGrid cols={{ base: 1, md: 3 }} spacing="xl">
        <Step
          mark={hasTemplate ? <IconCheck size={16} role="img" aria-label="Done" /> : 1}
          title={link("templates", "Add a template")}
        >
          It says what one task runs: a script that you type in, or a playbook or Terraform from a repository.
        </Step>
        <Step mark={2} title={link("workflows/new", "Draw a workflow")}>
          Drag tasks, approvals and delays onto the canvas, connect them, and save.
        </Step>
        <Step mark={3} title="Run it">
          Watch each node and its log live. Approvals arrive in the inbox.
        </Step>
      </SimpleGrid>
      <Divider my="lg" />
      <Group justify="space-between">
        <Text size="sm" c="dimmed">
          Or begin with a small release that is ready to run: build, approval, deploy.
        </Text>
        <Button variant="light" loading={example.isPending} onClick={() => example.mutate()}>
          Add an example
        </Button>
      </Group>
    </Paper>
  );
}
