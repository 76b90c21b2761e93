import { TextInput, type TextInputProps } from "@mantine/core";

/** Browsers ignore `autocomplete="off"` on a password, and would fill in the user's own login. */
export function SecretInput(props: TextInputProps) {
  return <TextInput type="password" autoComplete="new-password" data-1p-ignore data-lpignore="true" {...props} />;
}
