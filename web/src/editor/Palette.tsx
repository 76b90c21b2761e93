import { Text, TextInput, Tooltip, UnstyledButton } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useRef, useState } from "react";
import { Select } from "../common/Select";
import { kindIcon } from "../graph/kindIcon";
import { DRAGGED_KIND, useAdding } from "./board/useAdding";
import { useEditing } from "./context";
import classes from "./editor.module.css";
import { findNode, isNote, type NodeType, nameOf } from "./model/draft";
import { outletName, outletsOf } from "./model/outlets";
import { useUnavailable } from "./queries";
import { groupTypes, plainly } from "./typeGroups";

export function Palette() {
  const { draft, settled, types, selection } = useEditing();
  const add = useAdding();
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState<{ node: number; outlet: string }>();
  const searchBox = useRef<HTMLInputElement>(null);
  useHotkeys([["/", () => searchBox.current?.focus()]]);

  const selected = selection.nodes.length === 1 ? findNode(draft, selection.nodes[0]) : undefined;
  const after = selected && !isNote(selected) ? selected : undefined;
  const outlets = after ? outletsOf(after, types.get(after.kind), draft.edges) : [];
  const outlet = chosen && chosen.node === after?.id && outlets.includes(chosen.outlet) ? chosen.outlet : "on_success";
  const from = after && { node: after.id, outlet };
  const unavailable = useUnavailable(settled, from);
  const groups = groupTypes(types, search);

  function pick(type?: NodeType) {
    if (!type) return;
    add(type.kind, { from });
    setSearch("");
  }

  return (
    <section className={classes.palette} aria-label="Palette">
      <TextInput
        ref={searchBox}
        size="xs"
        aria-label="Search node types"
        placeholder="Search nodes"
        leftSection={<IconSearch size={14} aria-hidden />}
        value={search}
        onChange={(event) => setSearch(event.currentTarget.value)}
        onKeyDown={({ key }) => {
          if (key === "Enter" && search)
            pick(groups.flatMap((group) => group.types).find((type) => !unavailable.has(type.kind)));
        }}
      />
      <div className={classes.paletteList}>
        {groups.map((group) => (
          <div key={group.title}>
            <h2 className={classes.caption}>{group.title}</h2>
            {group.types.map((type) => (
              <Item key={type.kind} type={type} whyNot={unavailable.get(type.kind)} onPick={() => pick(type)} />
            ))}
          </div>
        ))}
        {!groups.length && (
          <Text size="sm" c="dimmed" p="xs">
            No node type matches.
          </Text>
        )}
      </div>
      {after ? (
        <Select
          size="xs"
          label={`Add after ${nameOf(after)}`}
          classNames={{ label: classes.oneLine }}
          data={outlets.map((value) => ({ value, label: outletName(value) }))}
          value={outlet}
          onChange={(value) => value && setChosen({ node: after.id, outlet: value })}
        />
      ) : (
        <Text size="xs" c="dimmed">
          Drag a node to the canvas, or click it.
        </Text>
      )}
    </section>
  );
}

function Item({ type, whyNot, onPick }: { type: NodeType; whyNot?: string; onPick: () => void }) {
  const Icon = kindIcon(type.kind);
  const hint = whyNot ?? plainly(type.description);
  return (
    <Tooltip
      label={hint}
      disabled={!hint}
      position="right"
      multiline
      maw={260}
      openDelay={whyNot ? 0 : 600}
      events={{ hover: true, focus: true, touch: false }}
    >
      <UnstyledButton
        className={classes.paletteItem}
        aria-disabled={!!whyNot}
        draggable={!whyNot}
        onDragStart={(event) => event.dataTransfer.setData(DRAGGED_KIND, type.kind)}
        onClick={() => whyNot || onPick()}
      >
        <span className={classes.paletteIcon}>
          <Icon size={16} stroke={1.75} aria-hidden />
        </span>
        <span className={classes.oneLine}>{type.title}</span>
      </UnstyledButton>
    </Tooltip>
  );
}
