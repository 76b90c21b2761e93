import { Button, CopyButton, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import { Loaded } from "../common/Page";
import { useAction } from "../common/useAction";

const OWN = "/api/project/{project_id}/integrations/{integration_id}/aliases";

export function Addresses({ webhook, onClose }: { webhook: Schemas["ShownIntegration"]; onClose: () => void }) {
  return (
    <Modal
      opened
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
        <AddressList integrationId={webhook.id} />
        {webhook.searchable && (
          <>
            <Text size="sm">The project's shared addresses reach it too, as long as it has a matcher.</Text>
            <AddressList />
          </>
        )}
      </Stack>
    </Modal>
  );
}

function AddressList({ integrationId }: { integrationId?: number }) {
  const { id } = useProject();
  // The project's addresses have the same calls, under a shorter path.
  const all = (integrationId ? OWN : "/api/project/{project_id}/integrations/aliases") as typeof OWN;
  const path = { project_id: id, integration_id: integrationId ?? 0 };
  const noun = integrationId ? "address" : "shared address";
  const aliases = useQuery({
    queryKey: ["project", id, "aliases", integrationId],
    queryFn: () => ask(api.GET(all, { params: { path } })),
  });
  const onSuccess = () => aliases.refetch();
  const add = useAction({ mutationFn: () => ask(api.POST(all, { params: { path } })), onSuccess });
  const revoke = useAction({
    mutationFn: (alias_id: number) => ask(api.DELETE(`${all}/{alias_id}`, { params: { path: { ...path, alias_id } } })),
    onSuccess,
  });
  const [doomed, setDoomed] = useState<number>();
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
              <Button
                variant={doomed === alias.id ? "filled" : "default"}
                color="red"
                onClick={() => (doomed === alias.id ? revoke.mutate(alias.id) : setDoomed(alias.id))}
                onBlur={() => setDoomed(undefined)}
              >
                {doomed === alias.id ? "Revoke for good" : "Revoke"}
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
