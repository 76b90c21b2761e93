import { ActionIcon, Menu } from "@mantine/core";
import { IconApi, IconHistory, IconLogout, IconServer, IconUserCircle, IconUsers } from "@tabler/icons-react";
import { Link } from "react-router";
import { BASE } from "../api/base";
import { api, ask } from "../api/client";
import { useUser } from "../api/queries";
import { useAction } from "../common/useAction";

export function UserMenu() {
  const user = useUser().data;
  const logOut = useAction({
    mutationFn: () => ask(api.POST("/api/auth/logout")),
    // A new document, so that nothing of this user stays in memory.
    onSuccess: () => window.location.assign(`${BASE}/login`),
  });
  if (!user) return null;
  return (
    <Menu position="bottom-end" width={230} shadow="md">
      <Menu.Target>
        <ActionIcon variant="light" radius="xl" size={30} ml={4} fz="sm" fw={650} aria-label="Your account">
          {[...(user.name || user.username)][0]?.toUpperCase()}
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label style={{ overflowWrap: "anywhere" }}>Logged in as {user.username}</Menu.Label>
        <Menu.Item component={Link} to="/account" leftSection={<IconUserCircle size={16} aria-hidden />}>
          Account and API tokens
        </Menu.Item>
        {user.admin && (
          <>
            <Menu.Item component={Link} to="/users" leftSection={<IconUsers size={16} aria-hidden />}>
              Users
            </Menu.Item>
            <Menu.Item component={Link} to="/runners" leftSection={<IconServer size={16} aria-hidden />}>
              Runners
            </Menu.Item>
          </>
        )}
        <Menu.Item component={Link} to="/audit" leftSection={<IconHistory size={16} aria-hidden />}>
          Audit log
        </Menu.Item>
        <Menu.Item
          component="a"
          href={`${BASE}/api/docs`}
          target="_blank"
          leftSection={<IconApi size={16} aria-hidden />}
        >
          API reference
        </Menu.Item>
        <Menu.Divider />
        <Menu.Item onClick={() => logOut.mutate()} leftSection={<IconLogout size={16} aria-hidden />}>
          Log out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
