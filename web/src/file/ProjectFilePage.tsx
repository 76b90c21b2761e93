import { Button, Checkbox, FileButton, Group, Stack, Text, Textarea } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconDownload, IconUpload } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, ask } from "../api/client";
import { useProject } from "../api/queries";
import { useLeaveGuard } from "../common/LeaveGuard";
import { ErrorMessage, Page } from "../common/Page";
import { useAction } from "../common/useAction";
import classes from "./file.module.css";
import { Mistakes } from "./Mistakes";
import { Preview, useDryRun } from "./Preview";
import { download, selectLine, textOf } from "./text";

export default function ProjectFilePage() {
  const { id } = useProject();
  return <ProjectFile key={id} />;
}

function ProjectFile() {
  const { id, params, may } = useProject();
  const exported = useQuery({
    queryKey: ["project", id, "file"],
    queryFn: () => ask(api.GET("/api/project/{project_id}/file", { params })),
  });
  const [draft, setDraft] = useState<string | null>(null);
  const [prune, setPrune] = useState(false);
  const editor = useRef<HTMLTextAreaElement>(null);
  const resetPicker = useRef<() => void>(null);
  const dryRun = useDryRun();
  const upload = useAction({ mutationFn: textOf, onSuccess: edit, onSettled: () => resetPicker.current?.() });
  const stored = exported.data?.text;
  const text = draft ?? stored ?? "";
  useLeaveGuard(draft !== null && draft !== stored);

  function edit(next: string | null) {
    setDraft(next);
    dryRun.reset();
  }

  function onApplied() {
    edit(null);
    setPrune(false);
    notifications.show({ message: "The file is applied.", color: "teal" });
  }

  const actions = (
    <>
      {may.manageResources && (
        <FileButton accept=".yaml,.yml" resetRef={resetPicker} onChange={(file) => file && upload.mutate(file)}>
          {(props) => (
            <Button variant="default" leftSection={<IconUpload size={16} aria-hidden />} {...props}>
              Upload
            </Button>
          )}
        </FileButton>
      )}
      <Button
        variant="default"
        leftSection={<IconDownload size={16} aria-hidden />}
        disabled={stored === undefined}
        onClick={() => download(stored ?? "")}
      >
        Download
      </Button>
    </>
  );

  return (
    <Page title="Project file" actions={actions}>
      <Stack gap="sm">
        <Text size="sm" c="dimmed">
          The whole project as YAML, to keep in git. Secrets are only named.
          {may.manageResources &&
            " Edit it here, or paste or upload your own: nothing is saved before you see the diff."}
        </Text>
        <ErrorMessage error={exported.error} />
        <Textarea
          ref={editor}
          aria-label="signalbox.yaml"
          classNames={{ input: classes.source }}
          rows={22}
          resize="vertical"
          wrap="off"
          spellCheck={false}
          disabled={exported.isPending}
          readOnly={!may.manageResources}
          value={text}
          onChange={(event) => edit(event.currentTarget.value)}
        />
        {may.manageResources && (
          <Group justify="space-between">
            <Checkbox
              label="Delete what the file does not have"
              checked={prune}
              onChange={(event) => setPrune(event.currentTarget.checked)}
            />
            <Group gap="xs">
              {draft !== null && (
                <Button variant="default" onClick={() => edit(null)}>
                  Discard edits
                </Button>
              )}
              <Button disabled={!text} loading={dryRun.isPending} onClick={() => dryRun.mutate({ text, prune })}>
                Show the diff
              </Button>
            </Group>
          </Group>
        )}
        <ErrorMessage error={dryRun.error} />
        {Array.isArray(dryRun.data) && (
          <Mistakes mistakes={dryRun.data} onPick={(line) => editor.current && selectLine(editor.current, line)} />
        )}
        {dryRun.data && !Array.isArray(dryRun.data) && (
          <Preview file={dryRun.variables} planned={dryRun.data} onClose={dryRun.reset} onApplied={onApplied} />
        )}
      </Stack>
    </Page>
  );
}
