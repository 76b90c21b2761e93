import { Badge, Button, Code, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { type Fact, Facts, Section, Value } from "../task/Values";
import { VariableChips } from "./VariableChips";

export type Manifest = Schemas["Manifest"];
type Repository = Schemas["ManifestRepository"];

const SHORT_HASH = 12;
const VARIABLES_ON_A_CARD = 8;

const names = (entries: { name: string }[]) => entries.map(({ name }) => name).join(", ");
const branchOf = ({ branch }: Repository) => branch || "default branch";
const keyOf = ({ id, branch }: Repository) => `${id} ${branch}`;
const variablesOf = ({ variables, env }: Schemas["ManifestGroup"]) => [
  ...Object.entries(variables),
  ...Object.entries(env),
];
const unfixedFirst = (repositories: Repository[]) =>
  repositories.toSorted((a, b) => Number(b.in_place) - Number(a.in_place));

/** A repository's commit, or why it has none. */
function Commit({ repository, digits }: { repository: Repository; digits?: number }) {
  const { commit, in_place } = repository;
  if (commit && !in_place) {
    return (
      <>
        {branchOf(repository)} at <Code title={commit}>{commit.slice(0, digits)}</Code>
      </>
    );
  }
  return (
    <>
      <Badge
        component="span"
        size="sm"
        variant="light"
        color={in_place ? "red" : "gray"}
        tt="none"
        leftSection={<IconAlertTriangle size={12} aria-hidden />}
        style={{ verticalAlign: "text-bottom" }}
      >
        {in_place ? "Not fixed" : "Not fixed yet"}
      </Badge>{" "}
      {in_place
        ? "Tasks use the folder as it is when they start."
        : `${branchOf(repository)} has no commit in this run.`}
    </>
  );
}

/** All that a run will use. */
export function ManifestFacts({ manifest }: { manifest: Manifest }) {
  const repositories = unfixedFirst(manifest.repositories).map(
    (repository): Fact => [
      repository.name,
      <div key={keyOf(repository)}>
        <Commit repository={repository} />
        <Text size="xs" c="dimmed">
          {repository.url}
        </Text>
      </div>,
    ],
  );
  return (
    <Stack>
      <Section title="Manifest">
        <Facts
          label="Manifest"
          rows={[
            ...repositories,
            ...manifest.workflows.map(({ name, revision }): Fact => [name, `Revision ${revision}`]),
            ...Object.entries(manifest.requirements),
            ["Templates", names(manifest.templates)],
            ["Inventories", names(manifest.inventories)],
            ["Keys", names(manifest.keys)],
          ]}
        />
      </Section>
      {manifest.variable_groups.map((group) => (
        <Section key={group.id} title={`Variable group “${group.name}”`}>
          <Facts
            label={group.name}
            rows={[
              ...variablesOf(group).map(([name, value]): Fact => [name, <Value key={name} value={value} />]),
              ...group.secrets.map((name): Fact => [name, "A secret, read when a task starts"]),
            ]}
          />
        </Section>
      ))}
    </Stack>
  );
}

/** The manifest on an approval's card: short enough to leave the buttons in sight, with the rest a click away. */
export function ManifestSummary({ manifest }: { manifest: Manifest }) {
  const [opened, { open, close }] = useDisclosure();
  const variables = manifest.variable_groups.flatMap(variablesOf);
  const secrets = [...new Set(manifest.variable_groups.flatMap((group) => group.secrets))];
  return (
    <Stack gap={2} mt={6} role="group" aria-label="What it will use">
      {unfixedFirst(manifest.repositories).map((repository) => (
        <Text key={keyOf(repository)} size="xs">
          <b>{repository.name}</b> <Commit repository={repository} digits={SHORT_HASH} />
        </Text>
      ))}
      {manifest.templates.some(({ may_float }) => may_float) && (
        <Text size="xs">Ansible roles without an exact version are fixed only by their first task.</Text>
      )}
      <VariableChips label="Variables" entries={variables} atMost={VARIABLES_ON_A_CARD} />
      {secrets.length > 0 && (
        <Text size="xs" lineClamp={2}>
          Secrets: {secrets.join(", ")}
        </Text>
      )}
      <Group gap="xs" style={{ rowGap: 2 }}>
        <Text size="xs">
          {manifest.workflows.map(({ name, revision }) => `${name} at revision ${revision}`).join(", ")}
        </Text>
        <Button size="compact-xs" variant="default" onClick={open}>
          Show the manifest
        </Button>
      </Group>
      <Modal opened={opened} onClose={close} title="What this run will use" size="lg">
        <ManifestFacts manifest={manifest} />
      </Modal>
    </Stack>
  );
}
