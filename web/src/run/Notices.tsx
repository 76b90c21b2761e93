import { Button, Group, Text } from "@mantine/core";
import { Refusal } from "../api/client";
import { stoppedBy } from "../task/people";
import { Heading, Notice } from "./Notice";
import { QuestionNotices } from "./QuestionNotices";
import { unopenedApprovals } from "./questions";
import { useRunTools } from "./RunContext";
import classes from "./run.module.css";
import { failedCleanups, keyOfPath } from "./state";
import type { LiveRun } from "./useLiveRun";

const CLEANUPS_SHOWN = 5;

interface FailureProps {
  live: LiveRun;
  label: string;
  /** Follows the node's title. */
  words: string;
  path: string;
  message?: string | null;
}

function Failure({ live, label, words, path, message }: FailureProps) {
  const { select, selected, titleOf } = useRunTools();
  const node = live.nodes.find(({ key }) => key === keyOfPath(path));
  const stops = node?.shown?.path === path ? stoppedBy(node.task?.stops) : "";
  return (
    <Notice label={label} status="failed">
      <Group justify="space-between" wrap="nowrap">
        <div>
          {node && (
            <Heading title={titleOf(node)} path={path}>
              {words}
            </Heading>
          )}
          <Text size="sm" lineClamp={node ? 2 : undefined}>
            {message} {stops && `${stops}.`}
          </Text>
        </div>
        {node && selected.node !== node.key && (
          <Button size="xs" variant="default" flex="none" onClick={() => select({ node: node.key, path })}>
            Show
          </Button>
        )}
      </Group>
    </Notice>
  );
}

/**
 * Whatever needs a person, above the graph, so that nobody has to look for it. The approvals come first, since what
 * appeared above them would move their buttons.
 */
export function Notices({ live, refusal }: { live: LiveRun; refusal: Error | null }) {
  const { titleOf } = useRunTools();
  const { error, stalled, end } = live.run;
  // While the server is away, "Reconnecting" has said it all.
  const refused = refusal instanceof Refusal && refusal.status >= 400 && refusal.status < 500;
  const warning = refused ? refusal.message : stalled;
  const cleanups = failedCleanups(live.nodes).slice(0, CLEANUPS_SHOWN);
  return (
    <div className={classes.notices}>
      {!end && <QuestionNotices live={live} />}
      {warning && (
        <Notice label="Warning">
          <Text size="sm" role="alert">
            <b>{refused ? "This page is no longer live." : "The run is stalled."}</b> {warning}
          </Text>
        </Notice>
      )}
      {unopenedApprovals(live).map((node) => (
        <Notice key={node.id} label={`Waiting ${node.key}`} status="waiting">
          <Heading title={titleOf(node)} path={node.shown?.path}>
            cannot be decided yet
          </Heading>
          <Text size="sm">{node.why}</Text>
        </Notice>
      ))}
      {error && !cleanups.some(({ path }) => path === error.path) && (
        <Failure live={live} label="First failure" words="failed" path={error.path} message={error.message} />
      )}
      {cleanups.map(({ path, error }) => (
        <Failure
          key={path}
          live={live}
          label={`Clean-up ${path}`}
          words="failed, so the clean-up is not complete"
          path={path}
          message={error}
        />
      ))}
    </div>
  );
}
