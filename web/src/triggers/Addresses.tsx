import { Button, Code, CopyButton, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { Loaded } from "../common/Page";
import { useAction } from "../common/useAction";
import { FormDialog } from "../resources/kit/FormDialog";

const OWN = "/api/project/{project_id}/integrations/{integration_id}/aliases";

interface Address {
  url: string;
  revoke: () => Promise<unknown>;
}

export function Addresses({ webhook, onClose }: { webhook: Schemas["ShownIntegration"]; onClose: () => void }) {
  const [revoking, setRevoking] = useState<Address>();
  return (
    <Modal
      opened
      closeOnEscape={!revoking}
      size="xl"
      title={`Addresses of ${webhook.name}`}
      onClose={onClose}
      closeButtonProps={{ "aria-label": "Close dialog" }}
    >
      <Stack gap="sm">
        <Text size="sm">
          Have the sender post to this address.{" "}
          {!webhook.auth_method && "It has no authentication, so keep the address as secret as a password."}
        </Text>
        <AddressList integrationId={webhook.id} onRevoke={setRevoking} />
        {webhook.searchable && (
          <>
            <Text size="sm">The project's shared addresses reach it too, as long as it has a matcher.</Text>
            <AddressList onRevoke={setRevoking} />
          </>
        )}
      </Stack>
      {revoking && (
        <FormDialog
          title="Revoke this address?"
          action="Revoke for good"
          danger
          save={revoking.revoke}
          onClose={() => setRevoking(undefined)}
        >
          <Code style={{ overflowWrap: "anywhere" }}>{revoking.url}</Code>
          <Text size="sm">Whatever posts to it is refused from now on. It cannot be brought back.</Text>
        </FormDialog>
      )}
    </Modal>
  );
}

function AddressList({ integrationId, onRevoke }: { integrationId?: number; onRevoke: (address: Address) => void }) {
  const { id } = useProject();
  // The project's addresses have the same calls, under a shorter path.
  const all = (integrationId ? OWN : "/api/project/{project_id}/integrations/aliases") as typeof OWN;
  const path = { project_id: id, integration_id: integrationId ?? 0 };
  const noun = integrationId ? "address" : "shared address";
  const aliases = useQuery({
    queryKey: ["project", id, "aliases", integrationId],
    queryFn: () => ask(api.GET(all, { params: { path } })),
  });
  const add = useAction({
    mutationFn: () => ask(api.POST(all, { params: { path } })),
    onSuccess: () => aliases.refetch(),
  });
  const revoke = (alias_id: number) =>
    ask(api.DELETE(`${all}/{alias_id}`, { params: { path: { ...path, alias_id } } }));
  return (
    <>
      <Loaded query={aliases}>
        {(found) =>
          found.map((alias) => (
            <Group key={alias.id} gap="xs">
              <TextInput
                aria-label={noun}
                readOnly
                value={alias.url}
                flex={1}
                miw={220}
                onFocus={(event) => event.currentTarget.select()}
              />
              {navigator.clipboard && (
                <CopyButton value={alias.url}>
                  {({ copied, copy }) => (
                    <Button variant="default" onClick={copy}>
                      {copied ? "Copied" : "Copy"}
                    </Button>
                  )}
                </CopyButton>
              )}
              <Button variant="default" onClick={() => onRevoke({ url: alias.url, revoke: () => revoke(alias.id) })}>
                Revoke
              </Button>
            </Group>
          ))
        }
      </Loaded>
      <Group>
        <Button
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} aria-hidden />}
          loading={add.isPending}
          onClick={() => add.mutate()}
        >
          Add {noun}
        </Button>
      </Group>
    </>
  );
}
