import { Box } from "@mantine/core";
import { useEditing } from "../context";
import { ConfigForm } from "../forms/ConfigForm";
import { FormNode } from "../forms/VariablePicker";
import type { NodeType, Step } from "../model/draft";
import { reconfigure } from "../model/edits";
import { configShape, readConfig, type Values, writeConfig } from "../model/schema";
import { SubflowConfig } from "./SubflowConfig";
import { TaskConfig } from "./TaskConfig";

export default function NodeConfig({ node, type }: { node: Step; type: NodeType }) {
  const { edit, types } = useEditing();
  const shape = configShape(type);
  const values = readConfig(node, shape);
  const onChange = (next: Values, field: string) =>
    edit((old) => reconfigure(old, writeConfig(node, shape, next), types), `${node.id} ${field}`);
  const Form = node.kind === "subflow" ? SubflowConfig : ConfigForm;
  return (
    <FormNode value={node.id}>
      {node.kind === "task" ? (
        <TaskConfig node={node} shape={shape} values={values} onChange={onChange} />
      ) : (
        <Box px="md" pb="md">
          <Form shape={shape} values={values} onChange={onChange} />
        </Box>
      )}
    </FormNode>
  );
}
