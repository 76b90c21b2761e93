import { Button, Checkbox, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, ask, Refusal, type Schemas } from "../api/client";
import { useIdempotencyKey } from "../api/useIdempotencyKey";
import { ErrorMessage } from "../common/Page";
import { Select } from "../common/Select";
import { useAction } from "../common/useAction";
import { reportRefused } from "../common/validity";
import { runUrl } from "../workflows/runUrl";
import { KeepAnyway, RerunPreview } from "./RerunPreview";
import { useRunTools } from "./RunContext";
import { RunLink } from "./RunLink";
import type { LiveRun } from "./useLiveRun";

type Choice = Required<Pick<Schemas["Rerun"], "mode" | "from" | "latest" | "keep">>;

export function RerunForm({ live: { run, nodes }, onClose }: { live: LiveRun; onClose: () => void }) {
  const { path, titleOf } = useRunTools();
  const navigate = useNavigate();
  const queryClient = useQueryClient();
  const succeeded = run.status === "success";
  const [choice, setChoice] = useState<Choice>({
    mode: succeeded ? "all" : "failed",
    from: null,
    latest: false,
    keep: [],
  });
  const header = useIdempotencyKey();
  const send = (more: Pick<Schemas["Rerun"], "dry_run" | "previewed">) =>
    ask(
      api.POST("/api/project/{project_id}/workflows/{workflow_id}/runs/{run_id}/rerun", {
        params: { path, header: more.dry_run ? undefined : header },
        body: { ...choice, ...more },
      }),
    );
  const preview = useQuery({
    queryKey: ["rerun", path, choice],
    queryFn: async () => (await send({ dry_run: true })) as Schemas["RerunPreview"],
    placeholderData: keepPreviousData,
    gcTime: 0,
    // It must not change unnoticed between reading it and starting it.
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
    retry: false,
  });
  const start = useAction({
    meta: { inline: true },
    mutationFn: async () => (await send({ previewed: preview.data?.digest })) as Schemas["Run"],
    onSuccess: async (rerun) => {
      queryClient.invalidateQueries({ queryKey: ["project", path.project_id, "workflows"], refetchType: "none" });
      await navigate(runUrl(rerun));
      onClose();
    },
  });

  function choose(change: Partial<Choice>) {
    start.reset();
    setChoice({ ...choice, ...change });
  }

  function previewAgain() {
    start.reset();
    preview.refetch();
  }

  const reached = nodes
    .filter(({ executions }) => executions.length)
    .map((node) => ({
      value: node.key,
      label: titleOf(node) === node.key ? node.key : `${titleOf(node)} (${node.key})`,
    }));
  const error = preview.error ?? start.error;
  const refusal = error instanceof Refusal ? error : undefined;
  const { needs_latest, run_id: laterRun } = refusal?.details ?? {};
  const isOutdated = refusal?.status === 409;
  const shown = preview.error ? undefined : preview.data;

  return (
    <Stack>
      <SegmentedControl
        aria-label="What to run again"
        value={choice.mode}
        onChange={(mode) => choose({ mode: mode as Choice["mode"], from: null, keep: [] })}
        data={[
          { value: "failed", label: succeeded ? "From a node" : "From the failure" },
          { value: "all", label: "Everything" },
        ]}
      />
      <Text size="sm" c="dimmed">
        A new run, with the inputs of this one{run.version && ` and the version ${run.version}`}.
      </Text>
      <Checkbox
        label="Use the latest"
        description="Take the workflow, its resources and its commits as they are now, and not as this run had them."
        checked={choice.latest}
        onChange={(event) => choose({ latest: event.currentTarget.checked, keep: [] })}
      />
      {choice.mode === "failed" && (
        <Select
          label="Start again from"
          description="This node and all that follows it run again, even where they succeeded."
          placeholder={succeeded ? "Choose a node" : "Where it failed or stopped"}
          data={reached}
          value={choice.from}
          onChange={(from) => choose({ from })}
          searchable
          clearable
        />
      )}
      {choice.latest && <KeepAnyway preview={shown} keep={choice.keep} onChange={(keep) => choose({ keep })} />}
      {shown && <RerunPreview preview={shown} latest={choice.latest} />}
      <ErrorMessage error={error} />
      <Group justify="flex-end" gap="xs">
        {needs_latest ? (
          <Button variant="light" mr="auto" onClick={() => choose({ latest: true })}>
            Preview with the latest
          </Button>
        ) : typeof laterRun === "number" ? (
          <Text size="sm" mr="auto">
            Go to <RunLink id={laterRun} />
          </Text>
        ) : (
          refusal &&
          refusal.status !== 400 && (
            <Button variant="light" mr="auto" onClick={previewAgain}>
              Preview again
            </Button>
          )
        )}
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button
          onClick={() => reportRefused() || start.mutate()}
          loading={start.isPending}
          disabled={!preview.isSuccess || preview.isFetching || isOutdated}
        >
          Start the rerun
        </Button>
      </Group>
    </Stack>
  );
}
