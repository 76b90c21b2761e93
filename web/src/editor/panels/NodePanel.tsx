import { Alert, Code, Group, Loader, Stack, Text, TextInput } from "@mantine/core";
import { IconCopy, IconTrash } from "@tabler/icons-react";
import { lazy, Suspense } from "react";
import { useSelectionActions } from "../board/useSelectionActions";
import { useEditing } from "../context";
import { KeyInput } from "../forms/KeyInput";
import { IconButton } from "../IconButton";
import { isNote, NOTHING, type Step } from "../model/draft";
import { replaceNode } from "../model/edits";
import { keysOf } from "../model/keys";
import { rekey } from "../model/references";
import { plainly } from "../typeGroups";
import { Behaviour } from "./Behaviour";
import { Connections } from "./Connections";
import { Fields, Panel } from "./Panel";

// The form library is large, and the canvas should not wait for it.
const NodeConfig = lazy(() => import("./NodeConfig"));

export function NodePanel({ node }: { node: Step }) {
  const { draft, types, edit, select, readOnly } = useEditing();
  const { duplicate, remove } = useSelectionActions();
  const type = types.get(node.kind);
  const set = (change: Partial<Step>) =>
    edit((old) => replaceNode(old, { ...node, ...change }), `${node.id} ${Object.keys(change)}`);
  const rename = (key: string) =>
    edit((old) => ({ ...old, nodes: rekey(old.nodes, new Map([[node.key, key]]), types) }));

  return (
    <Panel
      title={type?.title ?? node.kind}
      onClose={() => select(NOTHING)}
      actions={
        <>
          <IconButton label="Duplicate" icon={IconCopy} onClick={duplicate} />
          <IconButton label="Delete" icon={IconTrash} onClick={remove} />
        </>
      }
    >
      <Fields>
        <Stack gap="sm" p="md" pb="sm">
          {type?.description && (
            <Text size="xs" c="dimmed">
              {plainly(type.description)}
            </Text>
          )}
          <Group grow gap="xs" align="flex-start">
            <TextInput
              label="Title"
              placeholder={isNote(node) ? undefined : node.key}
              value={node.title ?? ""}
              onChange={(event) => set({ title: event.target.value || undefined })}
            />
            {!isNote(node) && <KeyInput label="Key" value={node.key} taken={keysOf(draft)} onChange={rename} />}
          </Group>
          {!type && (
            <>
              <Alert color="orange" title="This node type is not installed">
                Its settings are kept as they are. Install the plugin that provides “{node.kind}”, or delete the node.
              </Alert>
              <Code block>{JSON.stringify(node.config ?? {}, null, 2)}</Code>
            </>
          )}
        </Stack>
        {type && (
          <Suspense fallback={<Loader size="sm" m="md" />}>
            <NodeConfig node={node} type={type} />
          </Suspense>
        )}
        {!isNote(node) && <Behaviour node={node} set={set} />}
        {!isNote(node) && !readOnly && <Connections node={node} />}
      </Fields>
    </Panel>
  );
}
