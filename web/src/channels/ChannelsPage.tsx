import { Box, Button, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useState } from "react";
import { api, ask } from "../api/client";
import { useProject } from "../api/queries";
import { useAction } from "../common/useAction";
import { useCollection } from "../resources/collections";
import { ResourcePage } from "../resources/kit/ResourcePage";
import { ChannelFields, type Draft, useSaveChannel } from "./ChannelFields";
import { useChatLinks } from "./ChatLinks";
import { Health } from "./Health";
import { LinkDialog } from "./LinkDialog";
import { type Channel, TITLES, takesClicks, takesCommands } from "./services";

const POLL_MS = 3000;

export default function ChannelsPage() {
  const channels = useCollection("channels", (items) => items.length > 0 && POLL_MS);
  const { may } = useProject();
  const links = useChatLinks().data;
  const [linking, setLinking] = useState<Channel>();

  function account(channel: Channel) {
    if (!links || !takesCommands(channel)) return null;
    const link = links.findLast(
      ({ project_id, type, server }) =>
        project_id === channel.project_id &&
        type === channel.type &&
        (!channel.server_url || channel.server_url.startsWith(server)),
    );
    return (
      <Stack gap={4} align="flex-start" miw={120}>
        {link?.chat_name}
        <Button
          size={link ? "compact-xs" : "compact-sm"}
          variant={link ? "default" : "light"}
          aria-label={`Link ${link ? "another" : "your"} account for ${channel.name}`}
          onClick={() => setLinking(channel)}
        >
          {link ? "Link another" : "Link"}
        </Button>
      </Stack>
    );
  }

  return (
    <ResourcePage<Channel, Draft>
      {...channels}
      title="Channels"
      noun="channel"
      about="A channel is a chat, or a webhook, that gets approvals and notices. Link your account to decide from there."
      columns={[
        ["Name", (channel) => <Box miw={110}>{channel.name}</Box>],
        [
          "Posts to",
          (channel) => (
            <>
              {TITLES[channel.type]}
              <Text size="xs" c="dimmed" ff="monospace">
                {channel.target}
              </Text>
            </>
          ),
        ],
        ["State", (channel) => <Health channel={channel} />],
        ["Your account", account],
      ]}
      rowAction={(channel) => channels.mayChange && <SendTest channel={channel} />}
      draft={(channel) => channel ?? { name: "", type: "slack", target: "" }}
      save={useSaveChannel()}
      viewable={false}
      locked={(channel) => !may.manageUsers && takesClicks(channel)}
      Fields={ChannelFields}
    >
      {linking && links && (
        <LinkDialog channel={linking} known={links.map(({ id }) => id)} onClose={() => setLinking(undefined)} />
      )}
    </ResourcePage>
  );
}

function SendTest({ channel }: { channel: Channel }) {
  const path = { project_id: channel.project_id, channel_id: channel.id };
  const { mutate, isPending } = useAction({
    mutationFn: () => ask(api.POST("/api/project/{project_id}/channels/{channel_id}/test", { params: { path } })),
    onSuccess: () => notifications.show({ message: `A test message was sent to ${channel.target}.`, color: "teal" }),
  });
  return (
    <Button
      size="compact-sm"
      variant="default"
      mr={4}
      aria-label={`Send a test message to ${channel.name}`}
      loading={isPending}
      onClick={() => mutate()}
    >
      Send a test
    </Button>
  );
}
