import { Text } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { CSSProperties, ReactNode } from "react";
import { statusLook } from "../common/Status";
import classes from "./run.module.css";

interface Props {
  label: string;
  status?: string;
  /** It keeps its height, so that those below it stay where they are. */
  isSettled?: boolean;
  children: ReactNode;
}

export function Notice({ label, status, isSettled, children }: Props) {
  const { color, Icon } = status ? statusLook(status) : { color: "yellow", Icon: IconAlertTriangle };
  const { ref, height } = useElementSize();
  return (
    <section
      aria-label={label}
      className={classes.notice}
      style={{ "--tone": `var(--mantine-color-${color}-6)` } as CSSProperties}
    >
      <Icon size={20} color={`var(--mantine-color-${color}-text)`} aria-hidden />
      <div ref={ref} style={{ minHeight: isSettled ? height : undefined }}>
        {children}
      </div>
    </section>
  );
}

/** A node's title and what it does. Its path is there if it is inside a branch. */
export function Heading({ title, path, children }: { title: string; path?: string; children: ReactNode }) {
  return (
    <Text size="sm">
      <b>{title}</b> {children}
      {path?.includes("/") && <span className={classes.path}> {path}</span>}
    </Text>
  );
}
