import { Stack, Text } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { Select } from "../../common/Select";
import { useSelectionActions } from "../board/useSelectionActions";
import { useEditing } from "../context";
import { KeyInput } from "../forms/KeyInput";
import { IconButton } from "../IconButton";
import { findNode, type Link, NOTHING, nameOf } from "../model/draft";
import { changeEdge, leaving } from "../model/edits";
import { branchOf, namesItsBranches, outletName, outletOf, outletsOf } from "../model/outlets";
import { renameBranch } from "../model/references";
import { EdgeInputs } from "./EdgeInputs";
import { Fields, Panel, Section } from "./Panel";

export function EdgePanel({ edge }: { edge: Link }) {
  const { draft, types, edit, select } = useEditing();
  const { remove } = useSelectionActions();
  const [source, destination] = [findNode(draft, edge.source_node_id), findNode(draft, edge.destination_node_id)];
  if (!source || !destination) return null;
  const type = types.get(source.kind);
  const outlets = outletsOf(source, type, draft.edges);
  const { branch } = edge;
  return (
    <Panel
      title="Edge"
      onClose={() => select(NOTHING)}
      actions={<IconButton label="Delete" icon={IconTrash} onClick={remove} />}
    >
      <Fields>
        <Stack gap="sm" p="md">
          <Text size="sm">
            From <b>{nameOf(source)}</b> to <b>{nameOf(destination)}</b>
          </Text>
          <Select
            label="Condition"
            data={outlets.map((value) => ({ value, label: outletName(value) }))}
            value={outletOf(edge)}
            onChange={(outlet) =>
              outlet && edit((old) => changeEdge(old, edge.id, leaving(old, { node: source.id, outlet })))
            }
          />
          {branch && namesItsBranches(type) && (
            <KeyInput
              label="Branch name"
              value={branch}
              taken={outlets.flatMap((outlet) => branchOf(outlet) ?? [])}
              onChange={(name) => edit((old) => renameBranch(old, source, branch, name, types))}
            />
          )}
        </Stack>
        <Section title="Inputs" open>
          <EdgeInputs edge={edge} destination={destination} />
        </Section>
      </Fields>
    </Panel>
  );
}
