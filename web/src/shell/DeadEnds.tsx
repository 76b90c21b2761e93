import { Button, Container } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { Link, useRouteError } from "react-router";
import { Empty } from "../common/Page";

export function NotFound({ why = "The link may be mistyped, or what it led to has been deleted." }: { why?: string }) {
  useDocumentTitle("Not found · Signalbox");
  const home = (
    <Button component={Link} to="/" mt="xs">
      Go to your projects
    </Button>
  );
  return (
    <Container size="sm" py="xl">
      <Empty title="There is no such page" action={home}>
        {why}
      </Empty>
    </Container>
  );
}

/** Also what an old tab shows after an upgrade, when the code for its next page is gone. */
export function Crash() {
  const error = useRouteError();
  const reload = (
    <Button onClick={() => window.location.reload()} mt="xs">
      Reload the page
    </Button>
  );
  return (
    <Container size="sm" py="xl" role="alert">
      <Empty title="This page could not be shown" action={reload}>
        Runs are not affected. The cause: {error instanceof Error ? error.message : String(error)}
      </Empty>
    </Container>
  );
}
