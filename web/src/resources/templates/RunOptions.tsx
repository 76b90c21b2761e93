import { Checkbox, Input, SimpleGrid, Textarea, TextInput } from "@mantine/core";
import { useUser } from "../../api/queries";
import { DurationField, NumberField } from "../../common/NumberField";
import { Select } from "../../common/Select";
import { useItems } from "../collections";
import { choices, type Form } from "../kit/bind";
import { CodeInput, IdSelect, Section } from "../kit/fields";
import { optionsOf } from "./AppOptions";
import { appOf } from "./apps";
import { type Draft, isInline } from "./draft";
import { useViews } from "./views";

export const ARGUMENTS = {
  label: "Arguments",
  description: "A JSON list of strings, added to the command.",
  placeholder: '["--verbose"]',
};

export function Overrides({ form }: { form: Form<Draft> }) {
  const options = optionsOf(form);
  const { app, workflow_only, repository_id } = form.values;
  return (
    <Section title="Starting it by hand" summary={workflow_only ? "Only in workflows" : ""}>
      <Checkbox
        label="Only in workflows"
        description="It gets no Run button, so nobody can skip an approval that comes before it."
        {...form.flag("workflow_only")}
      />
      {!workflow_only && (
        <>
          <Input.Label labelElement="div">Whoever starts a task may</Input.Label>
          <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs">
            <Checkbox label="Add arguments" {...form.flag("allow_override_args_in_task")} />
            {repository_id && <Checkbox label="Choose the branch" {...form.flag("allow_override_branch_in_task")} />}
            {app === "ansible" && (
              <>
                <Checkbox label="Choose the inventory" {...options.flag("allow_override_inventory")} />
                <Checkbox label="Set the limit" {...options.flag("allow_override_limit")} />
                <Checkbox label="Set the tags" {...options.flag("allow_override_tags")} />
                <Checkbox label="Set the skipped tags" {...options.flag("allow_override_skip_tags")} />
                <Checkbox label="Turn on debug output" {...options.flag("allow_debug")} />
              </>
            )}
            {appOf(form.values).terraform && (
              <>
                <Checkbox label="Choose the workspace" {...options.flag("allow_override_inventory")} />
                <Checkbox label="Skip the confirmation" {...options.flag("allow_auto_approve")} />
                <Checkbox label="Destroy" {...options.flag("allow_destroy")} />
              </>
            )}
          </SimpleGrid>
          <Checkbox
            label="Allow a direct start"
            description="Anyone who may run tasks can start it by itself, even if a workflow has it behind an approval."
            {...form.flag("allow_direct_start")}
          />
          <Checkbox
            label="Allow undeclared variables"
            description="Anyone who may run tasks can set any variable, also one that changes where or what it runs."
            {...form.flag("allow_undeclared_variables")}
          />
        </>
      )}
    </Section>
  );
}

const TYPES = { task: "Plain task", build: "Build", deploy: "Deploy" };

export function BuildOptions({ form, ownId }: { form: Form<Draft>; ownId?: number }) {
  const { type, build_template_id } = form.values;
  const builds = useItems("templates")?.filter(({ id, type }) => id !== ownId && (type || id === build_template_id));
  return (
    <Section title="Build or deploy" summary={type && TYPES[type]}>
      <Select
        label="Kind"
        description="A build numbers its tasks. A deploy gets the version of a build."
        data={choices(TYPES)}
        value={type || "task"}
        onChange={(next) =>
          form.set({ type: next === "build" || next === "deploy" ? next : "", build_template_id: null, autorun: false })
        }
      />
      {type === "build" && <TextInput label="First version" placeholder="1.0.0" {...form.text("start_version")} />}
      {type === "deploy" && (
        <>
          <IdSelect label="Build template" required items={builds} {...form.id("build_template_id")} />
          <Checkbox label="Start after each successful build" {...form.flag("autorun")} />
        </>
      )}
    </Section>
  );
}

export function Advanced({ form }: { form: Form<Draft> }) {
  const repositories = useItems("repositories");
  const views = useViews();
  const isAdmin = useUser().data?.admin;
  return (
    <Section title="More">
      <Textarea label="Description" autosize {...form.text("description")} />
      {views.length > 0 && <IdSelect label="View" items={views} {...form.id("view_id")} />}
      <CodeInput {...ARGUMENTS} {...form.text("arguments")} />
      {isInline(form.values) && (
        <IdSelect
          label="Repository"
          description="The script then runs in a checkout of it."
          items={repositories}
          {...form.id("repository_id")}
        />
      )}
      <TextInput
        label="Runner tag"
        description="Its tasks go only to a runner with this tag. Without one, they run on the server."
        {...form.text("runner_tag")}
      />
      <DurationField
        label="Time to stop"
        min={0}
        description="How long a stopped task gets before it is killed."
        placeholder={appOf(form.values).terraform ? "10m" : "15s"}
        {...form.count("stop_grace_seconds")}
      />
      <Input.Wrapper label="Caps on each task" description="A task that passes its memory or disk cap is ended.">
        <SimpleGrid cols={{ base: 1, xs: 3 }} mt="xs">
          <NumberField label="Memory in MB" placeholder="No cap" {...form.count("max_memory_mb")} />
          <NumberField label="Processors" placeholder="No cap" {...form.count("max_cpus")} decimal min={0.01} />
          <NumberField label="Disk in MB" placeholder="No cap" {...form.count("max_disk_mb")} />
        </SimpleGrid>
      </Input.Wrapper>
      <Checkbox label="Let its tasks run at the same time" {...form.flag("allow_parallel_tasks")} />
      {(isAdmin || form.values.unisolated) && (
        <Checkbox
          label="Run without isolation"
          description="For sudo on the server itself. Its tasks can read every project's secrets, and only an admin may save it."
          {...form.flag("unisolated")}
        />
      )}
    </Section>
  );
}
