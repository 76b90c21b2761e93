import { Container, Modal } from "@mantine/core";
import { ModalsProvider } from "@mantine/modals";
import { useQueryClient } from "@tanstack/react-query";
import { createPath, Navigate, Outlet, useLocation } from "react-router";
import { useUser } from "../api/queries";
import { LeaveGuard } from "../common/LeaveGuard";
import { Loaded } from "../common/Page";
import { LoginForm } from "./LoginForm";
import { isLoggedOut } from "./queryClient";
import { loginPath } from "./returnPath";

/** Shows its pages only to a user. A session that ends is renewed over the page, so that unsaved work stays. */
export function Session() {
  const user = useUser();
  const location = useLocation();
  const queryClient = useQueryClient();
  const loggedOut = isLoggedOut(user.error);

  if (!user.data) {
    if (loggedOut) return <Navigate to={loginPath(createPath(location))} replace />;
    return (
      <Container component="main" size="sm" py="xl">
        <Loaded query={user}>{() => null}</Loaded>
      </Container>
    );
  }
  return (
    <ModalsProvider labels={{ confirm: "Confirm", cancel: "Cancel" }}>
      <Outlet />
      <LeaveGuard />
      <Modal
        opened={loggedOut}
        onClose={() => {}}
        withCloseButton={false}
        title="Your session has ended"
        size="sm"
        zIndex={350}
        overlayProps={{ blur: 6 }}
        centered
      >
        <LoginForm
          username={user.data.username}
          onLogin={({ id }) => (id === user.data.id ? queryClient.invalidateQueries() : window.location.reload())}
        />
      </Modal>
    </ModalsProvider>
  );
}
