import { CloseButton, Drawer, FocusTrap, Group, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { usePhone } from "../common/usePhone";
import { useRunTools } from "./RunContext";
import classes from "./run.module.css";

export function SidePanel({ title, children }: { title: string; children: ReactNode }) {
  const { select, taskId } = useRunTools();
  const close = () => select({});
  if (usePhone()) {
    return (
      <Drawer
        opened={!taskId}
        onClose={close}
        position="bottom"
        size="80%"
        title={<b>{title}</b>}
        closeButtonProps={{ "aria-label": "Close the panel" }}
      >
        <FocusTrap.InitialFocus />
        {children}
      </Drawer>
    );
  }
  return (
    <aside className={classes.panel} aria-label={title}>
      <Group justify="space-between" wrap="nowrap" align="start" mb="xs">
        <Title order={2} size="h4">
          {title}
        </Title>
        <CloseButton aria-label="Close the panel" onClick={close} />
      </Group>
      {children}
    </aside>
  );
}
