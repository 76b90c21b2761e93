import { Button, type ButtonProps, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, ask, Refusal } from "../api/client";
import { useProject } from "../api/queries";
import { useIdempotencyKey } from "../api/useIdempotencyKey";
import { useLeaveGuard } from "../common/LeaveGuard";
import { same } from "../common/merge";
import { ErrorMessage } from "../common/Page";
import { SurveyFields, surveyDefaults } from "../common/SurveyForm";
import { useAction } from "../common/useAction";
import { NewerRevision, type SeenWorkflow } from "./NewerRevision";
import { runUrl } from "./runUrl";

function RunForm({ first, onClose }: { first: SeenWorkflow; onClose: () => void }) {
  // The page behind may fetch a newer revision. The form takes one only when the user says so.
  const [workflow, setWorkflow] = useState(first);
  const [newer, setNewer] = useState<SeenWorkflow>();
  const project = useProject();
  const navigate = useNavigate();
  const queryClient = useQueryClient();
  const [environment, setEnvironment] = useState(() => surveyDefaults(workflow.survey_vars));
  const header = useIdempotencyKey();
  const path = { project_id: project.id, workflow_id: workflow.id };
  const start = useAction({
    meta: { inline: true },
    mutationFn: () =>
      ask(
        api.POST("/api/project/{project_id}/workflows/{workflow_id}/runs", {
          params: {
            path,
            header,
            // A `sync` workflow would otherwise answer only at its end.
            query: { wait: 0 },
          },
          body: { environment, revision: workflow.revision },
        }),
      ),
    onSuccess: async (run) => {
      queryClient.invalidateQueries({ queryKey: ["project", project.id, "workflows"], refetchType: "none" });
      await navigate(runUrl(run));
      // Going back before the run has been drawn keeps this page.
      onClose();
    },
    onError: async (error) => {
      if (!(error instanceof Refusal && error.details.revision)) return;
      setNewer(await ask(api.GET("/api/project/{project_id}/workflows/{workflow_id}", { params: { path } })));
    },
  });

  function accept(revision: SeenWorkflow) {
    const declared = new Set(revision.survey_vars?.map(({ name }) => name));
    const entered = Object.entries(environment).filter(([name]) => declared.has(name));
    setEnvironment({ ...surveyDefaults(revision.survey_vars), ...Object.fromEntries(entered) });
    setWorkflow(revision);
    setNewer(undefined);
    start.reset();
  }

  useLeaveGuard(!same(environment, surveyDefaults(workflow.survey_vars)) && !start.isPending && !start.isSuccess);
  const hasInputs = Boolean(workflow.survey_vars?.length);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate();
      }}
    >
      <Stack>
        {!hasInputs && <Text size="sm">This workflow takes no inputs.</Text>}
        <SurveyFields survey={workflow.survey_vars} values={environment} onChange={setEnvironment} />
        {newer ? (
          <NewerRevision seen={workflow} newer={newer} onAccept={() => accept(newer)} />
        ) : (
          <ErrorMessage error={start.error} />
        )}
        <Group justify="flex-end" gap="xs">
          <Text size="sm" c="dimmed" mr="auto">
            Revision {workflow.revision}
          </Text>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            type="submit"
            loading={start.isPending}
            disabled={Boolean(newer)}
            data-autofocus={!hasInputs || undefined}
          >
            Start the run
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** Asks for the workflow's inputs, starts it and goes on to the run. Shows nothing to a guest. */
export function RunButton({ workflow, ...button }: { workflow: SeenWorkflow } & ButtonProps) {
  const [opened, { open, close }] = useDisclosure();
  if (!useProject().may.runTasks) return null;
  return (
    <>
      <Button
        leftSection={<IconPlayerPlay size={16} aria-hidden />}
        aria-label={`Run ${workflow.name}`}
        onClick={open}
        {...button}
      >
        Run
      </Button>
      <Modal opened={opened} onClose={close} title={`Run ${workflow.name}`}>
        <RunForm first={workflow} onClose={close} />
      </Modal>
    </>
  );
}
