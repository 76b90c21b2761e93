import { Button, Group, SegmentedControl, SimpleGrid, Text, TextInput } from "@mantine/core";
import { useAction } from "../../common/useAction";
import { useCollection, useItems } from "../collections";
import { choices, type Form } from "../kit/bind";
import { CodeInput, IdSelect } from "../kit/fields";
import { appOf, inventoriesFor } from "./apps";
import { type Draft, isInline } from "./draft";

/** What a template runs, and where. */
export function Source({ form }: { form: Form<Draft> }) {
  const inline = isInline(form.values);
  const ansible = form.values.app === "ansible";
  return (
    <>
      {appOf(form.values).starter && (
        <Group>
          <SegmentedControl
            aria-label="Source"
            size="xs"
            data={choices({ inline: "Write it here", repository: "From a repository" })}
            value={inline ? "inline" : "repository"}
            onChange={(source) => form.set({ inline: source === "inline" })}
          />
        </Group>
      )}
      {inline ? (
        <CodeInput label={ansible ? "Playbook" : "Script"} required minRows={7} {...form.text("script")} />
      ) : (
        <FromRepository form={form} />
      )}
      {ansible && <AnsibleInventory form={form} />}
    </>
  );
}

function FromRepository({ form }: { form: Form<Draft> }) {
  const repositories = useItems("repositories");
  const { file, terraform } = appOf(form.values);
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
        <IdSelect label="Repository" required items={repositories} {...form.id("repository_id")} />
        <TextInput label={file[0]} placeholder={file[1]} required={!terraform} {...form.text("playbook")} />
        <TextInput label="Branch or tag" placeholder="The repository's" {...form.text("git_branch")} />
      </SimpleGrid>
      {repositories?.length === 0 && (
        <Text size="sm" c="dimmed">
          This project has no repository yet. Add one under Repositories first.
        </Text>
      )}
    </>
  );
}

function AnsibleInventory({ form }: { form: Form<Draft> }) {
  const { query, save } = useCollection("inventory");
  const inventories = inventoriesFor(form.values, query.data);
  const addLocalhost = useAction({
    async mutationFn() {
      const id = await save({ name: "localhost", inventory: "localhost ansible_connection=local\n" });
      await query.refetch();
      return id;
    },
    onSuccess: (inventory_id) => form.set({ inventory_id }),
  });
  return (
    <Group align="flex-end" gap="sm">
      <IdSelect label="Inventory" required flex={1} items={inventories} {...form.id("inventory_id")} />
      {query.data && !inventories.length && (
        <Button variant="default" loading={addLocalhost.isPending} onClick={() => addLocalhost.mutate()}>
          Add one for localhost
        </Button>
      )}
    </Group>
  );
}
