import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link, useParams } from "react-router";
import { InboxLink } from "../inbox/InboxLink";
import classes from "./Layouts.module.css";
import logo from "./logo.svg";
import { ProjectSwitcher } from "./ProjectSwitcher";
import { ThemeMenu } from "./ThemeMenu";
import { UserMenu } from "./UserMenu";

export function Header({ burger }: { burger?: ReactNode }) {
  const inProject = useParams().projectId !== undefined;
  return (
    <Group component="header" className={classes.header} px="md" gap="xs" wrap="nowrap">
      {burger}
      <Link to="/" className={classes.brand} aria-label="Signalbox: all projects">
        <img src={logo} alt="" width={26} height={26} />
        <Text span fw={700} visibleFrom={inProject ? "sm" : undefined}>
          Signalbox
        </Text>
      </Link>
      <ProjectSwitcher />
      <Group gap={4} ml="auto" wrap="nowrap" flex="none">
        <InboxLink />
        <ThemeMenu />
        <UserMenu />
      </Group>
    </Group>
  );
}
