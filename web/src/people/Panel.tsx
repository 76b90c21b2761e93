import { Button, Grid, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import type { ReactNode } from "react";
import { useLeaveGuard } from "../common/LeaveGuard";
import { ErrorMessage } from "../common/Page";
import { useSave } from "../resources/kit/useSave";

interface Props {
  title: string;
  about: string;
  children: ReactNode;
}

/** One part of a page of settings. */
export function Panel({ title, about, children }: Props) {
  return (
    <Paper component="section" aria-label={title} withBorder p="lg">
      <Grid gap="lg">
        <Grid.Col span={{ base: 12, md: 4 }}>
          <Title order={2} size="h5">
            {title}
          </Title>
          <Text size="sm" c="dimmed" mt={4}>
            {about}
          </Text>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 8 }}>{children}</Grid.Col>
      </Grid>
    </Paper>
  );
}

interface FormProps extends Props {
  action: string;
  done: string;
  edited?: boolean;
  save: () => Promise<unknown>;
}

export function FormPanel({ action, done, edited = false, save, children, ...panel }: FormProps) {
  const { onSubmit, error, saving } = useSave(save, () => notifications.show({ message: done, color: "teal" }));
  useLeaveGuard(edited);
  return (
    <Panel {...panel}>
      <form onSubmit={onSubmit}>
        <Stack gap="sm" maw={440}>
          {children}
          <ErrorMessage error={error} />
          <Group>
            <Button type="submit" loading={saving}>
              {action}
            </Button>
          </Group>
        </Stack>
      </form>
    </Panel>
  );
}
