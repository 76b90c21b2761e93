import { Button, Group, Stack, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { modals } from "@mantine/modals";
import { useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { api, ask } from "../api/client";
import { ErrorMessage } from "../common/Page";
import { useAction } from "../common/useAction";

export function NewProject() {
  const [name, setName] = useInputState("");
  const navigate = useNavigate();
  const queryClient = useQueryClient();
  const create = useAction({
    meta: { inline: true },
    mutationFn: () => ask(api.POST("/api/projects", { body: { name } })),
    onSuccess: async ({ id }) => {
      await navigate(`/project/${id}/workflows`);
      modals.closeAll();
      await queryClient.invalidateQueries({ queryKey: ["projects"] });
    },
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate();
      }}
    >
      <Stack>
        <TextInput label="Name" required data-autofocus value={name} onChange={setName} />
        <ErrorMessage error={create.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={() => modals.closeAll()}>
            Cancel
          </Button>
          <Button type="submit" loading={create.isPending}>
            Create
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
