import { Button, PasswordInput, Stack, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { api, ask, type Schemas } from "../api/client";
import { ErrorMessage } from "../common/Page";

interface Props {
  username?: string;
  onLogin: (user: Schemas["CurrentUser"]) => unknown;
}

export function LoginForm({ username = "", onLogin }: Props) {
  const [auth, setAuth] = useInputState(username);
  const [password, setPassword] = useInputState("");
  const login = useMutation({
    meta: { inline: true },
    mutationFn: async () => {
      await ask(api.POST("/api/auth/login", { body: { auth, password } }));
      return ask(api.GET("/api/user"));
    },
    onSuccess: (user) => onLogin(user),
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        login.mutate();
      }}
    >
      <Stack>
        <TextInput
          label="Username or email"
          name="username"
          autoComplete="username"
          autoCapitalize="none"
          autoFocus={!username}
          required
          withAsterisk={false}
          value={auth}
          onChange={setAuth}
        />
        <PasswordInput
          label="Password"
          name="password"
          autoComplete="current-password"
          data-autofocus
          required
          withAsterisk={false}
          value={password}
          onChange={setPassword}
        />
        <ErrorMessage error={login.error} />
        <Button type="submit" loading={login.isPending} mt="xs">
          Log in
        </Button>
      </Stack>
    </form>
  );
}
