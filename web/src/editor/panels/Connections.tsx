import { Anchor, Group } from "@mantine/core";
import { useState } from "react";
import { Select } from "../../common/Select";
import { useEditing } from "../context";
import { isNote, nameOf, type Step } from "../model/draft";
import { ancestry, canConnect, connect } from "../model/edits";
import { outletName, outletOf, outletsOf } from "../model/outlets";
import { Section } from "./Panel";

/** Draws and reaches edges without a mouse. */
export function Connections({ node }: { node: Step }) {
  return (
    <Section title="What comes next">
      <Outgoing node={node} />
    </Section>
  );
}

function Outgoing({ node }: { node: Step }) {
  const { draft, types, edit, select } = useEditing();
  const [outlet, setOutlet] = useState("on_success");
  const before = ancestry(draft, node.id);
  const targets = draft.nodes.filter((other) => !isNote(other) && !before.has(other.id));
  const names = new Map(draft.nodes.map((other) => [other.id, nameOf(other)]));
  const from = { node: node.id, outlet };
  return (
    <>
      {draft.edges
        .filter((edge) => edge.source_node_id === node.id)
        .map((edge) => (
          <Anchor
            key={edge.id}
            component="button"
            size="sm"
            ta="left"
            onClick={() => select({ nodes: [], edges: [edge.id] })}
          >
            {outletName(outletOf(edge))}: {names.get(edge.destination_node_id)}
          </Anchor>
        ))}
      <Group grow gap="xs">
        <Select
          label="When"
          data={outletsOf(node, types.get(node.kind), draft.edges).map((value) => ({
            value,
            label: outletName(value),
          }))}
          value={outlet}
          onChange={(value) => value && setOutlet(value)}
        />
        <Select
          label="Connect to"
          placeholder="A node"
          searchable
          nothingFoundMessage="No node can follow"
          data={targets.map((other) => ({ value: String(other.id), label: nameOf(other) }))}
          value={null}
          onChange={(id) => edit((old) => (canConnect(old, from, Number(id)) ? connect(old, from, Number(id)) : old))}
        />
      </Group>
    </>
  );
}
