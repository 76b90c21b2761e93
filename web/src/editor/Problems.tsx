import { Text, UnstyledButton } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle, IconChevronDown, IconCircleCheck } from "@tabler/icons-react";
import { useState } from "react";
import { useEditing } from "./context";
import classes from "./editor.module.css";
import type { Problem } from "./queries";

const MOST_LISTED = 200;

interface Props {
  problems?: Problem[];
  error: Error | null;
  isStale: boolean;
  onOpenSettings: () => void;
}

export function SeverityIcon({ severity }: Pick<Problem, "severity">) {
  const [Icon, colour] = severity === "error" ? [IconAlertCircle, "red"] : [IconAlertTriangle, "orange"];
  return <Icon size={16} color={`var(--mantine-color-${colour}-outline)`} role="img" aria-label={severity} />;
}

function summary(problems: Problem[]): string {
  const counts = ["error", "warning"].flatMap((severity) => {
    const count = problems.filter((problem) => problem.severity === severity).length;
    return count ? `${count} ${severity}${count > 1 ? "s" : ""}` : [];
  });
  return counts.join(", ") || "No problems";
}

export function Problems({ problems, error, isStale, onOpenSettings }: Props) {
  const { select } = useEditing();
  const [isOpen, setOpen] = useState(true);
  const listed = problems?.toSorted((a, b) => a.severity.localeCompare(b.severity)).slice(0, MOST_LISTED) ?? [];

  function show({ node, edge }: Problem) {
    if (edge !== undefined) select({ nodes: [], edges: [edge], centre: true });
    else if (node !== undefined) select({ nodes: [node], edges: [], centre: true });
    else onOpenSettings();
  }

  return (
    <section className={classes.problems} aria-label="Problems" aria-busy={isStale}>
      <UnstyledButton className={classes.problemsHead} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <b>Problems</b>
        {problems?.length === 0 && <IconCircleCheck size={16} color="var(--mantine-color-teal-outline)" aria-hidden />}
        <Text span size="xs" c="dimmed" flex={1} aria-live="polite">
          {error ? `Not checked: ${error.message}` : problems ? summary(problems) : "Checking…"}
        </Text>
        {listed.length > 0 && <IconChevronDown size={16} className={classes.chevron} aria-hidden />}
      </UnstyledButton>
      {isOpen && listed.length > 0 && (
        <ul>
          {listed.map((problem, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: two problems can be alike in every field
            <li key={index}>
              <UnstyledButton className={classes.problem} onClick={() => show(problem)}>
                <SeverityIcon severity={problem.severity} />
                {problem.message}
              </UnstyledButton>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
