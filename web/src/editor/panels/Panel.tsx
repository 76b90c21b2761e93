import { Stack, Title } from "@mantine/core";
import { IconChevronDown, IconX } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useEditing } from "../context";
import { IconButton } from "../IconButton";
import classes from "./panels.module.css";

interface Props {
  title: string;
  actions?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

export function Panel({ title, actions, onClose, children }: Props) {
  const { readOnly } = useEditing();
  return (
    <aside className={classes.panel} aria-label={title}>
      <div className={classes.head}>
        <Title order={2} size="h5" flex={1} lineClamp={1}>
          {title}
        </Title>
        {!readOnly && actions}
        <IconButton label="Close panel" icon={IconX} onClick={onClose} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a read-only panel */}
      <div className={classes.body} tabIndex={0}>
        {children}
      </div>
    </aside>
  );
}

/** Disables every field inside for someone who may only read. */
export function Fields({ children }: { children: ReactNode }) {
  return (
    <fieldset className={classes.fields} disabled={useEditing().readOnly}>
      {children}
    </fieldset>
  );
}

/** Its content is drawn only while it is open. */
export function Section({ title, open = false, children }: { title: string; open?: boolean; children: ReactNode }) {
  const [isOpen, setOpen] = useState(open);
  return (
    <details className={classes.section} open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {title}
        <IconChevronDown size={16} aria-hidden />
      </summary>
      {isOpen && (
        <Stack gap="sm" px="md" pb="md" pt={2}>
          {children}
        </Stack>
      )}
    </details>
  );
}
