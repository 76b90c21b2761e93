import { Button, Group, Stack, Text } from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconClock } from "@tabler/icons-react";
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { api, ask } from "../api/client";
import { useProject } from "../api/queries";
import { counted } from "../common/counted";
import { useAction } from "../common/useAction";
import { FormDialog } from "../resources/kit/FormDialog";
import { type Channel, takesCommands } from "./services";

const UNDELIVERED = "/api/project/{project_id}/channels/{channel_id}/undelivered";

export function Health({ channel }: { channel: Channel }) {
  const { waiting, undelivered, error, connection } = channel.health;
  const isCutOff = connection && !["connected", "connecting"].includes(connection);
  const counts = [
    waiting > 0 && `${counted(waiting, "message")} waiting`,
    undelivered > 0 && `${counted(undelivered, "message")} not delivered`,
  ];
  const calm = connection === "connecting" ? "Connecting" : connection ? "Connected" : "Nothing waiting";
  const summary = counts.filter(Boolean).join(", ") || (error ? "Cannot send" : isCutOff ? "Not connected" : calm);
  const [Icon, color] =
    error || isCutOff
      ? [IconAlertTriangle, "red"]
      : waiting || connection === "connecting"
        ? [IconClock, "gray"]
        : [IconCheck, "teal"];
  const notes = [
    error,
    isCutOff && connection !== error && `Clicks and commands do not arrive. ${connection}`,
    channel.type !== "webhook" && !takesCommands(channel) && "It only posts: it has no key for clicks and commands.",
  ];
  return (
    <Stack gap={4} maw={340}>
      <Group gap={6} wrap="nowrap">
        <Icon size={16} color={`var(--mantine-color-${color}-text)`} aria-hidden />
        {summary}
      </Group>
      {notes.map(
        (note) =>
          note && (
            <Text key={note} size="xs" c="dimmed">
              {note}
            </Text>
          ),
      )}
      {undelivered > 0 && <Undelivered channel={channel} />}
    </Stack>
  );
}

function Undelivered({ channel }: { channel: Channel }) {
  const { id, may } = useProject();
  const client = useQueryClient();
  const params = { path: { project_id: id, channel_id: channel.id } };
  const { mutate, isPending } = useAction({
    mutationFn: () => ask(api.POST(UNDELIVERED, { params })),
    onSuccess: () => client.invalidateQueries({ queryKey: ["project", id, "channels"] }),
  });
  const [dismissing, setDismissing] = useState(false);
  if (!may.manageResources) return null;
  return (
    <Group gap="xs">
      <Button size="compact-xs" variant="default" disabled={isPending} onClick={() => mutate()}>
        Send again
      </Button>
      <Button size="compact-xs" variant="default" disabled={isPending} onClick={() => setDismissing(true)}>
        Dismiss
      </Button>
      {dismissing && (
        <FormDialog
          title="Dismiss what was not delivered?"
          action="Dismiss"
          danger
          save={() => ask(api.DELETE(UNDELIVERED, { params }))}
          onClose={() => setDismissing(false)}
        >
          <Text size="sm">These messages are never sent to {channel.name}. This cannot be undone.</Text>
        </FormDialog>
      )}
    </Group>
  );
}
