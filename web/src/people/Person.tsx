import { Text } from "@mantine/core";
import { useUser } from "../api/queries";

export function Person({ id, username }: { id: number; username: string }) {
  const isMe = useUser().data?.id === id;
  return (
    <Text inherit fw={500}>
      {username}
      {isMe && (
        <Text span inherit fw={400} c="dimmed">
          {" (you)"}
        </Text>
      )}
    </Text>
  );
}
