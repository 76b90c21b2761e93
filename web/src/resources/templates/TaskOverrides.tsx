import { Checkbox, Group, TagsInput, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { api, ask, type Schemas } from "../../api/client";
import { useProject } from "../../api/queries";
import { useItems } from "../collections";
import { bind, type Form } from "../kit/bind";
import { CodeInput, IdSelect, nameOf } from "../kit/fields";
import { appOf, inventoriesFor } from "./apps";
import { ARGUMENTS } from "./RunOptions";

type Request = Form<Schemas["TaskRequest"]>;

const LISTS = [
  ["limit", "Limit"],
  ["tags", "Tags"],
  ["skip_tags", "Skip tags"],
] as const;

/** Only what the template lets a task set: the server refuses anything else. */
export function TaskOverrides({ template, form }: { template: Schemas["ShownTemplate"]; form: Request }) {
  const inventories = inventoriesFor(template, useItems("inventory"));
  const params = bind(form.values.params ?? {}, (params) => form.set({ params }));
  const options = template.task_params ?? {};
  const ansible = template.app === "ansible";
  const { terraform } = appOf(template);
  return (
    <>
      {template.type === "deploy" && template.build_template_id && (
        <BuildSelect templateId={template.build_template_id} form={form} />
      )}
      {template.allow_override_branch_in_task && template.repository_id && (
        <TextInput
          label="Branch or tag"
          placeholder={template.git_branch || "The repository's"}
          {...form.text("git_branch")}
        />
      )}
      {options.allow_override_inventory && (ansible || terraform) && (
        <IdSelect
          label={terraform ? "Workspace" : "Inventory"}
          placeholder={nameOf(inventories, template.inventory_id)}
          items={inventories}
          {...form.id("inventory_id")}
        />
      )}
      {LISTS.filter(([name]) => ansible && options[`allow_override_${name}`]).map(([name, label]) => (
        <TagsInput key={name} label={label} placeholder={options[name]?.join(", ")} {...params.list(name)} />
      ))}
      {template.allow_override_args_in_task && <CodeInput {...ARGUMENTS} {...form.text("arguments")} />}
      {ansible && (
        <Group>
          {!options.hide_dry_run && <Checkbox label="Dry run" {...params.flag("dry_run")} />}
          {!options.hide_diff && <Checkbox label="Show differences" {...params.flag("diff")} />}
          {options.allow_debug && <Checkbox label="Debug output" {...params.flag("debug")} />}
        </Group>
      )}
      {terraform && (
        <Group>
          <Checkbox label="Plan only" {...params.flag("plan")} />
          <Checkbox label="Upgrade providers" {...params.flag("upgrade")} />
          <Checkbox label="Reconfigure" {...params.flag("reconfigure")} />
          {options.allow_auto_approve && !options.auto_approve && (
            <Checkbox label="Skip the confirmation" {...params.flag("auto_approve")} />
          )}
          {options.allow_destroy && <Checkbox label="Destroy" color="red" {...params.flag("destroy")} />}
        </Group>
      )}
    </>
  );
}

function BuildSelect({ templateId, form }: { templateId: number; form: Request }) {
  const { id } = useProject();
  const params = {
    path: { project_id: id, template_id: templateId },
    query: { status: "success", limit: 50 },
  } as const;
  const builds = useQuery({
    queryKey: ["project", id, "builds", templateId],
    queryFn: () => ask(api.GET("/api/project/{project_id}/templates/{template_id}/tasks", { params })),
  });
  const items = builds.data?.map(({ id, version }) => ({ id, name: version ? `${version} (#${id})` : `#${id}` }));
  return <IdSelect label="Build" placeholder="The newest that succeeded" items={items} {...form.id("build_task_id")} />;
}
