import { Textarea, type TextareaProps, TextInput, type TextInputProps } from "@mantine/core";

/** Browsers ignore `autocomplete="off"` on a password, and would fill in the user's own login. */
export function SecretInput(props: TextInputProps) {
  return <TextInput type="password" autoComplete="new-password" data-1p-ignore data-lpignore="true" {...props} />;
}

/** The user's own password, which a password manager may fill in. */
export function CurrentPassword(props: TextInputProps) {
  return <TextInput label="Current password" type="password" autoComplete="current-password" required {...props} />;
}

/** For a secret that may have several lines, such as a certificate. A password input would drop its line breaks. */
export function SecretText(props: TextareaProps) {
  return (
    <Textarea
      autosize
      maxRows={5}
      autoComplete="off"
      autoCapitalize="off"
      autoCorrect="off"
      spellCheck={false}
      styles={{ input: props.value ? { WebkitTextSecurity: "disc" } : {} }}
      {...props}
    />
  );
}
