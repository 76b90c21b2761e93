import { UnstyledButton } from "@mantine/core";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { memo } from "react";
import { statusLook } from "../common/Status";
import { NODE_WIDTH } from "../graph/layout";
import { NodeCard } from "../graph/NodeCard";
import { StatusLine, Tags } from "./NodeSummary";
import { useRunTools } from "./RunContext";
import classes from "./run.module.css";
import { type LiveNode, shownStatus } from "./state";

export type RunFlowNode = Node<{ live: LiveNode }, "run">;

export const RunNode = memo(function RunNode({ data: { live } }: NodeProps<RunFlowNode>) {
  const { selected, select, titleOf } = useRunTools();
  if (live.node.kind === "note") {
    return (
      <div className={classes.note} style={{ width: NODE_WIDTH }}>
        {live.node.title && <b>{live.node.title}</b>}
        <div>{live.node.note}</div>
      </div>
    );
  }
  const chosen = selected.node === live.key;
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <UnstyledButton
        className={classes.node}
        data-node={live.key}
        data-status={live.status}
        aria-pressed={chosen}
        onClick={() => select({ node: live.key })}
      >
        <NodeCard
          kind={live.node.kind}
          title={titleOf(live)}
          subtitle={<StatusLine node={live} />}
          tone={statusLook(shownStatus(live)).color}
          selected={chosen}
        >
          <Tags node={live} />
        </NodeCard>
      </UnstyledButton>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
});
