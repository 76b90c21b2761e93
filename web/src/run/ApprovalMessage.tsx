import { Button, Group, Modal, Text } from "@mantine/core";
import { memo, useState } from "react";
import classes from "./approval-message.module.css";

/** Lines that are indented or aligned, as a plan's or a diff's are, mean something only in a fixed width. */
const LAID_OUT = /^(?: {2}|\t)/m;
const ACTION = /^\s*(\+\/-|-\/\+|[+~-]) /;
const TOTALS = /^Plan: \d+ to /;
const LOSSES = /^To destroy or replace: \d+$/;
/** A plan's totals, what it destroys or replaces, and the notices of what was cut. */
const SUMMARY = /Plan: \d+ to add, |^(?:To destroy or replace: | {2}- destroy |(?:-\/\+|\+\/-) replace |\[…\] )/;
const LINES_AT_FIRST = 8;

/** The first line is the question. What follows it may be a Terraform plan. */
export const ApprovalMessage = memo(function ApprovalMessage({ message }: { message?: string | null }) {
  const text = message || "The run goes on once this is approved.";
  const [question = "", ...rest] = text.split("\n");
  const details = rest.join("\n").replace(/^\n+/, "");
  const isLaidOut = LAID_OUT.test(details);
  return (
    <>
      <Text size="sm" className={classes.words}>
        {isLaidOut ? question : text}
      </Text>
      {isLaidOut && <Details question={question} lines={details.split("\n")} />}
    </>
  );
});

function Details({ question, lines }: { question: string; lines: string[] }) {
  const [isOpen, setOpen] = useState(false);
  const hasSummary = lines.some((line) => LOSSES.test(line));
  const rest = hasSummary ? lines.filter((line) => !SUMMARY.test(line)) : lines;
  return (
    <>
      {hasSummary && <Listing lines={lines.filter((line) => SUMMARY.test(line))} />}
      <Listing lines={rest} isShort />
      {lines.length > LINES_AT_FIRST && (
        <Group gap="xs" mt={6}>
          <Button size="compact-xs" variant="default" onClick={() => setOpen(true)}>
            Show all {lines.length} lines
          </Button>
          <Text size="xs" fw={600}>
            {rest.filter((line) => TOTALS.test(line)).join(" ")}
          </Text>
        </Group>
      )}
      <Modal opened={isOpen} onClose={() => setOpen(false)} title={question} size="70rem">
        <Listing lines={lines} />
      </Modal>
    </>
  );
}

function Listing({ lines, isShort }: { lines: string[]; isShort?: boolean }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre className={classes.listing} data-short={isShort} tabIndex={0}>
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move
        <span key={index} data-action={ACTION.exec(line)?.[1]}>
          {line}
          {"\n"}
        </span>
      ))}
    </pre>
  );
}
