import { Alert, Badge, Checkbox, List, ScrollArea, SimpleGrid, Stack, Table, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { keyOfPath } from "./state";

type Preview = Schemas["RerunPreview"];

const ROWS_SHOWN = 200;

const LOOKS = {
  run: { label: "Runs", color: "blue" },
  ask: { label: "Asks", color: "yellow" },
  maybe: { label: "May run", color: "gray" },
  keep: { label: "Kept", color: "green" },
};

function Steps({ title, steps }: { title: string; steps: Schemas["RerunStep"][] }) {
  if (!steps.length) return null;
  return (
    <section aria-label={title}>
      <Text size="sm" fw={600} mb={4}>
        {title} ({steps.length})
      </Text>
      <ScrollArea.Autosize mah={240} type="auto" viewportProps={{ tabIndex: 0 }}>
        <Table layout="fixed" verticalSpacing={4} horizontalSpacing={4}>
          <Table.Tbody>
            {steps.slice(0, ROWS_SHOWN).map(({ path, action, why }) => (
              <Table.Tr key={path}>
                <Table.Td w={84}>
                  <Badge size="sm" variant="light" color={LOOKS[action].color}>
                    {LOOKS[action].label}
                  </Badge>
                </Table.Td>
                <Table.Td>
                  <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs" verticalSpacing={0}>
                    <Text ff="monospace" size="xs" style={{ overflowWrap: "anywhere" }}>
                      {path}
                    </Text>
                    <Text c="dimmed" size="xs">
                      {why}
                    </Text>
                  </SimpleGrid>
                </Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
        {steps.length > ROWS_SHOWN && (
          <Text size="xs" c="dimmed" p={4}>
            And {steps.length - ROWS_SHOWN} more.
          </Text>
        )}
      </ScrollArea.Autosize>
    </section>
  );
}

/** The node's key, after those of the subflow nodes that lead to it. All its passes are kept, or none. */
const placeOf = (path: string) => path.split(">").map(keyOfPath).join(">");

interface KeepProps {
  preview?: Preview;
  keep: string[];
  onChange: (keep: string[]) => void;
}

/** A list of its own, because a tick moves its step from one table to the other. */
export function KeepAnyway({ preview, keep, onChange }: KeepProps) {
  const steps = preview ? [...preview.would_run, ...preview.kept] : [];
  const offered = steps.filter(({ may_keep }) => may_keep).map(({ path }) => placeOf(path));
  const places = [...new Set([...offered, ...keep])].sort();
  if (!places.length) return null;
  return (
    <Checkbox.Group
      label="Keep all the same"
      description="These succeeded and have changed since. They run again unless you tick them."
      value={keep}
      onChange={onChange}
    >
      <Stack gap={6} mt={6}>
        {places.map((place) => (
          <Checkbox key={place} value={place} label={place} />
        ))}
      </Stack>
    </Checkbox.Group>
  );
}

function Changes({ changes, latest }: { changes: Preview["changes"]; latest: boolean }) {
  if (!changes.length) return latest && <Text size="sm">Nothing has changed since this run.</Text>;
  return (
    <section aria-label="Changes">
      <Text size="sm" fw={600} mb={4}>
        {latest ? "The rerun takes these changes" : "The rerun leaves out these changes"}
      </Text>
      <List size="sm" style={{ overflowWrap: "anywhere" }}>
        {changes.map(({ message }) => (
          <List.Item key={message}>{message}</List.Item>
        ))}
      </List>
    </section>
  );
}

export function RerunPreview({ preview, latest }: { preview: Preview; latest: boolean }) {
  return (
    <Stack gap="sm">
      <Changes changes={preview.changes} latest={latest} />
      {preview.warnings.map((warning) => (
        <Alert key={warning} color="yellow" p="xs" icon={<IconAlertTriangle size={18} aria-hidden />}>
          {warning}
        </Alert>
      ))}
      <Steps title="Would run" steps={preview.would_run} />
      <Steps title="Kept" steps={preview.kept} />
    </Stack>
  );
}
