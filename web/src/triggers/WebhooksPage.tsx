import { Text } from "@mantine/core";
import { IconLink } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useCollection } from "../resources/collections";
import { ResourcePage, RowButton } from "../resources/kit/ResourcePage";
import { Addresses } from "./Addresses";
import { Active, Target } from "./cells";
import { LastFiring, LogButton, REFRESH_MS } from "./FiringLog";
import { ResumeInProject } from "./ResumeRestored";
import { AUTHENTICATIONS, WebhookFields } from "./WebhookFields";

export default function WebhooksPage() {
  const webhooks = useCollection("integrations", () => REFRESH_MS);
  const [addressed, setAddressed] = useState<number>();
  const shown = webhooks.query.data?.find(({ id }) => id === addressed);
  return (
    <ResourcePage<Schemas["ShownIntegration"], Schemas["Integration"]>
      {...webhooks}
      title="Webhooks"
      noun="webhook"
      about="A webhook starts a workflow or a template when another service, such as GitHub or Alertmanager, calls its address."
      size="xl"
      save={async (draft, webhook) => {
        const id = await webhooks.save(draft, webhook);
        if (!webhook) setAddressed(id);
      }}
      notice={<ResumeInProject />}
      columns={[
        [
          "Name",
          (webhook) => (
            <>
              {webhook.name}
              <Text size="xs" c="dimmed" fw={400}>
                {AUTHENTICATIONS[webhook.auth_method || "none"]}
              </Text>
            </>
          ),
        ],
        ["Starts", (webhook) => <Target trigger={webhook} />],
        ["Last delivery", (webhook) => <LastFiring firing={webhook.last_firing} />],
        ["Active", (webhook) => <Active trigger={webhook} save={webhooks.save} />],
      ]}
      rowAction={(webhook) => (
        <>
          {webhooks.mayChange && (
            <RowButton verb="Addresses" name={`of ${webhook.name}`} onClick={() => setAddressed(webhook.id)}>
              <IconLink size={18} aria-hidden />
            </RowButton>
          )}
          <LogButton of="webhook" trigger={webhook} />
        </>
      )}
      draft={(webhook) => webhook ?? { name: "", auth_method: "token" }}
      Fields={WebhookFields}
    >
      {shown && <Addresses webhook={shown} onClose={() => setAddressed(undefined)} />}
    </ResourcePage>
  );
}
