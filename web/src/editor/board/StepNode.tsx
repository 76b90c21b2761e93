import { useDidUpdate } from "@mantine/hooks";
import { Handle, type Node, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { memo } from "react";
import { NODE_WIDTH } from "../../graph/layout";
import { NodeCard } from "../../graph/NodeCard";
import { branchOutlet, CONDITIONS, NEW_BRANCH } from "../model/outlets";
import { SeverityIcon } from "../Problems";
import type { Problem } from "../queries";
import classes from "./board.module.css";

export type StepFlowNode = Node<
  {
    kind: string;
    title: string;
    subtitle: string;
    branches: string[];
    offersNewBranch: boolean;
    startsOnAny: boolean;
    severity?: Problem["severity"];
  },
  "step" | "note"
>;

const TONES = { error: "red", warning: "orange" };

/** A node that only moves has the same look. */
const looksTheSame = (before: NodeProps<StepFlowNode>, after: NodeProps<StepFlowNode>) =>
  before.data === after.data && before.selected === after.selected && before.isConnectable === after.isConnectable;

export const StepNode = memo(function StepNode({ id, data, selected, isConnectable }: NodeProps<StepFlowNode>) {
  const { kind, title, subtitle, severity, branches, offersNewBranch } = data;
  return (
    <div className={classes.step}>
      <NodeCard kind={kind} title={title} subtitle={subtitle} selected={selected} tone={severity && TONES[severity]} />
      <div className={classes.marks}>
        {data.startsOnAny && <span title="Starts on the first edge that fires">any</span>}
        {severity && <SeverityIcon severity={severity} />}
      </div>
      <Handle type="target" position={Position.Left} isConnectable={isConnectable} />
      {Object.entries(CONDITIONS).map(([outlet, name]) => (
        <Handle
          key={outlet}
          id={outlet}
          type="source"
          position={Position.Right}
          isConnectable={isConnectable}
          className={classes.outlet}
          data-name={name}
        />
      ))}
      {(branches.length > 0 || offersNewBranch) && (
        <Branches node={id} labels={branches} offersNew={offersNewBranch} isConnectable={isConnectable} />
      )}
    </div>
  );
}, looksTheSame);

interface BranchesProps {
  node: string;
  labels: string[];
  offersNew: boolean;
  isConnectable: boolean;
}

function Branches({ node, labels, offersNew, isConnectable }: BranchesProps) {
  const measure = useUpdateNodeInternals();
  const handles = labels.map((label) => ({ id: branchOutlet(label), label }));
  if (offersNew) handles.push({ id: NEW_BRANCH, label: "+ branch" });
  useDidUpdate(() => measure(node), [handles.map((handle) => handle.id).join()]);
  return (
    <div className={classes.branches}>
      {handles.map(({ id, label }) => (
        <Handle key={id} id={id} type="source" position={Position.Bottom} isConnectable={isConnectable}>
          {label}
        </Handle>
      ))}
    </div>
  );
}

export const NoteNode = memo(function NoteNode({ data, selected }: NodeProps<StepFlowNode>) {
  return (
    <div className={classes.note} style={{ width: NODE_WIDTH }} data-selected={selected || undefined}>
      {data.title && <b>{data.title}</b>}
      {data.subtitle || "An empty note"}
    </div>
  );
}, looksTheSame);
