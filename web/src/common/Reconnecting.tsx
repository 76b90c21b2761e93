import { Badge, Loader } from "@mantine/core";

export function Reconnecting() {
  return (
    <Badge
      role="status"
      color="yellow"
      variant="light"
      tt="none"
      leftSection={<Loader size={10} color="currentColor" />}
    >
      Reconnecting…
    </Badge>
  );
}
