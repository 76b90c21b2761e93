import { Button, FocusTrap, Group, Modal, Stack } from "@mantine/core";
import { type ReactNode, useEffect, useState } from "react";
import { useLeaveGuard } from "../../common/LeaveGuard";
import { ErrorMessage } from "../../common/Page";
import classes from "./kit.module.css";
import { useSave } from "./useSave";

interface Props<Result> {
  title: string;
  action: string;
  save: () => Promise<Result>;
  onSaved?: (result: Result) => void;
  onClose: () => void;
  size?: string;
  danger?: boolean;
  readOnly?: boolean;
  /** For edits that are made without typing. */
  edited?: boolean;
  children: ReactNode;
}

/** Open while it is mounted. A refusal shows beside the buttons, and leaves the form as it was. */
export function FormDialog<Result>(props: Props<Result>) {
  const { title, action, save, onSaved, onClose, size, danger, readOnly, edited, children } = props;
  const { onSubmit, error, saving } = useSave(save, (result) => {
    onClose();
    onSaved?.(result);
  });
  const [typed, setTyped] = useState(false);
  const hasEdits = edited || typed;
  useLeaveGuard(hasEdits && !saving);
  const [opener] = useState(document.activeElement as HTMLElement | null);
  useEffect(() => () => opener?.focus(), [opener]);

  return (
    <Modal
      opened
      title={title}
      size={size}
      onClose={onClose}
      closeOnClickOutside={readOnly ?? false}
      closeOnEscape={!hasEdits}
      closeButtonProps={{ "aria-label": "Close dialog" }}
      classNames={{ title: classes.cell }}
    >
      <form onSubmit={onSubmit} onInput={() => setTyped(true)} autoComplete="off">
        {/* A disabled field cannot take the focus, which would stay behind the dialog. */}
        {readOnly && <FocusTrap.InitialFocus />}
        <fieldset disabled={readOnly} className={classes.fields}>
          <Stack gap="sm">{children}</Stack>
        </fieldset>
        <Stack gap="sm" className={classes.footer}>
          <ErrorMessage error={error} />
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={onClose}>
              {readOnly ? "Close" : "Cancel"}
            </Button>
            {!readOnly && (
              <Button type="submit" color={danger ? "red" : undefined} loading={saving}>
                {action}
              </Button>
            )}
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
