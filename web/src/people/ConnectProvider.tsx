import { Button, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { api, ask } from "../api/client";
import { CurrentPassword } from "../common/SecretInput";
import { useForm } from "../resources/kit/bind";
import { FormDialog } from "../resources/kit/FormDialog";
import { ProviderError, useProviders } from "../shell/SingleSignOn";
import { Panel } from "./Panel";

export function ConnectProvider({ connected }: { connected: boolean }) {
  const providers = useProviders();
  const [chosen, setChosen] = useState<string>();
  if (!providers.length) return null;
  return (
    <Panel title="Single sign-on" about="Log in to this account through your organisation's provider.">
      <Stack gap="sm" maw={440}>
        <Text size="sm">
          {connected
            ? "This account is connected. For the command line, make an API token and give it to “signalbox login --with-token”."
            : "This account is not connected. To connect it, log in at the provider once."}
        </Text>
        <ProviderError />
        {!connected && (
          <Group>
            {providers.map(({ id, name }) => (
              <Button key={id} variant="default" onClick={() => setChosen(id)}>
                {name}
              </Button>
            ))}
          </Group>
        )}
      </Stack>
      {chosen && <Confirm provider_id={chosen} onClose={() => setChosen(undefined)} />}
    </Panel>
  );
}

function Confirm({ provider_id, onClose }: { provider_id: string; onClose: () => void }) {
  const form = useForm({ current_password: "" });
  const params = { path: { provider_id } };
  return (
    <FormDialog
      title="Connect single sign-on"
      action="Continue"
      save={() => ask(api.POST("/api/auth/oidc/{provider_id}/connect", { params, body: form.values }))}
      onSaved={({ url }) => window.location.assign(url)}
      onClose={onClose}
    >
      <CurrentPassword data-autofocus {...form.text("current_password")} />
    </FormDialog>
  );
}
