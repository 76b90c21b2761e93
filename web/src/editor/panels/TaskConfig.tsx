import { Alert, Anchor, Box } from "@mantine/core";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { useProject } from "../../api/queries";
import { useItems } from "../../resources/collections";
import { useEditing } from "../context";
import { ConfigForm, type ConfigProps } from "../forms/ConfigForm";
import { ResourceSelect } from "../forms/ResourceSelect";
import type { Step } from "../model/draft";
import { replaceNode } from "../model/edits";
import { keysOf, uniqueKey } from "../model/keys";
import { rekey } from "../model/references";
import type { Shape } from "../model/schema";
import { useTemplateOf } from "../queries";
import { Section } from "./Panel";
import { PlanSelect } from "./PlanSelect";
import { TaskVariables } from "./TaskVariables";

const TERRAFORM_APPS = ["terraform", "tofu", "terragrunt"];
const TERRAFORM_PARAMS = ["plan", "destroy", "auto_approve", "upgrade", "reconfigure"];
const SHOWN_ABOVE = ["template_id", "inputs", "survey_inputs", "apply_plan_of"];

function only(shape: Shape | undefined, keep: (name: string) => unknown, over: Record<string, Shape> = {}): Shape {
  const fields = Object.entries({ ...shape?.properties, ...over }).filter(([name]) => keep(name));
  return { ...shape, properties: Object.fromEntries(fields) };
}

/** The options that this template's app has, and any other that is set, so that it can be cleared. */
function optionsShape(shape: Shape, node: Step, app = ""): Shape {
  const isTerraform = TERRAFORM_APPS.includes(app);
  const taskParams = shape.properties?.task_params;
  const params = only(
    { ...taskParams?.properties?.params, title: isTerraform ? "Terraform" : "Ansible" },
    (name) =>
      (TERRAFORM_PARAMS.includes(name) ? isTerraform : app === "ansible") ||
      node.task_params?.params?.[name as keyof Schemas["AppParams"]],
  );
  const hidden = Object.keys(params.properties ?? {}).length ? ["environment"] : ["environment", "params"];
  const task_params = only({ ...taskParams, title: "" }, (name) => !hidden.includes(name), { params });
  const hasLimit = app === "ansible" || node.config?.limit !== undefined;
  return only(shape, (name) => (name === "limit" ? hasLimit : !SHOWN_ABOVE.includes(name)), { task_params });
}

export function TaskConfig({ node, shape, values, onChange }: ConfigProps & { node: Step }) {
  const { edit, types } = useEditing();
  const { url } = useProject();
  const templates = useItems("templates");
  const template = useTemplateOf(node);
  const appliesPlan = !!values.apply_plan_of;
  // The plan has fixed them. Any that are left over are shown, so that they can be cleared.
  const hasVariables = !appliesPlan || !!(values.inputs || node.survey_inputs?.length || node.task_params?.environment);

  /** A key that nobody has chosen yet takes after the template. */
  function choose(template_id?: number) {
    const name = /^task(_\d+)?$/.test(node.key) && templates?.find(({ id }) => id === template_id)?.name;
    edit((old) => {
      const chosen = replaceNode(old, { ...node, template_id });
      if (!name) return chosen;
      const key = uniqueKey(name.toLowerCase().replaceAll("-", "_"), keysOf(old));
      return { ...chosen, nodes: rekey(chosen.nodes, new Map([[node.key, key]]), types) };
    });
  }

  return (
    <>
      <Box px="md" pb="md">
        {templates?.length === 0 ? (
          <Alert title="This project has no template yet">
            A template says what a task runs. Make one under{" "}
            <Anchor component={Link} to={`${url}/templates`} target="_blank" inherit underline="always">
              Templates
            </Anchor>
            , which opens in a new tab, and then choose it here.
          </Alert>
        ) : (
          <ResourceSelect label="Template" required kind="template" value={node.template_id} onChange={choose} />
        )}
        {(appliesPlan || (TERRAFORM_APPS.includes(template?.app ?? "") && !node.task_params?.params?.plan)) && (
          <PlanSelect node={node} values={values} onChange={onChange} />
        )}
      </Box>
      {template && (
        <>
          {hasVariables && (
            <Section title="Variables" open>
              <TaskVariables node={node} template={template} values={values} onChange={onChange} />
            </Section>
          )}
          <Section title="Task options" open={node.config?.limit !== undefined || !!node.task_params?.params}>
            <ConfigForm shape={optionsShape(shape, node, template.app)} values={values} onChange={onChange} />
          </Section>
        </>
      )}
    </>
  );
}
