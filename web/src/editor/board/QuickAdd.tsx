import { Menu } from "@mantine/core";
import { useReactFlow } from "@xyflow/react";
import { Fragment, useMemo } from "react";
import { kindIcon } from "../../graph/kindIcon";
import { NODE_HEIGHT, type Point } from "../../graph/layout";
import { useEditing } from "../context";
import { isNote, outline } from "../model/draft";
import type { Origin } from "../model/edits";
import { useUnavailable } from "../queries";
import { groupTypes } from "../typeGroups";
import { useAdding } from "./useAdding";

export interface LooseEnd {
  from: Origin;
  /** On the screen. */
  at: Point;
}

/** An edge that is let go over empty canvas asks what it should lead to. */
export function QuickAdd({ from, at, onClose }: LooseEnd & { onClose: () => void }) {
  const { draft, types } = useEditing();
  const unavailable = useUnavailable(
    useMemo(() => outline(draft), [draft]),
    from,
  );
  const add = useAdding();
  const { x, y } = useReactFlow().screenToFlowPosition(at);
  return (
    <Menu opened onClose={onClose} position="right-start" shadow="md" width={200} withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <button
          type="button"
          aria-label="Add a node"
          style={{ all: "unset", position: "fixed", left: at.x, top: at.y }}
        />
      </Menu.Target>
      <Menu.Dropdown mah={360} style={{ overflowY: "auto" }}>
        {groupTypes(types).map((group) => (
          <Fragment key={group.title}>
            <Menu.Label>{group.title}</Menu.Label>
            {group.types
              .filter((type) => !isNote(type))
              .map(({ kind, title }) => {
                const Icon = kindIcon(kind);
                return (
                  <Menu.Item
                    key={kind}
                    leftSection={<Icon size={16} aria-hidden />}
                    disabled={unavailable.has(kind)}
                    title={unavailable.get(kind)}
                    onClick={() => add(kind, { from, at: { x, y: y - NODE_HEIGHT / 2 } })}
                  >
                    {title}
                  </Menu.Item>
                );
              })}
          </Fragment>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
