import type { NodeProps } from "@xyflow/react";
import type { BranchBoxNode } from "./branches";
import classes from "./graph.module.css";

export function BranchBox({ data }: NodeProps<BranchBoxNode>) {
  return (
    <div className={classes.branch} data-branch={data.label}>
      <b>{data.label}</b> of {data.opener}
    </div>
  );
}
