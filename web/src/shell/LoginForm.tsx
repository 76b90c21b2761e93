import { Button, Divider, PasswordInput, Stack, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { api, ask, type Schemas } from "../api/client";
import { ErrorMessage } from "../common/Page";
import { useAction } from "../common/useAction";
import { useProviders } from "./SingleSignOn";

interface Props {
  username?: string;
  /** Where a provider's login ends. Without it, that opens in a new tab, and this page keeps its unsaved work. */
  returnTo?: string;
  onLogin: (user: Schemas["CurrentUser"]) => unknown;
}

export function LoginForm({ username = "", returnTo, onLogin }: Props) {
  const providers = useProviders();
  const [auth, setAuth] = useInputState(username);
  const [password, setPassword] = useInputState("");
  const login = useAction({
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
        {providers.map(({ id, name, login_url }) => (
          <Button
            key={id}
            component="a"
            href={`${login_url}?${new URLSearchParams({ return: returnTo ?? "/" })}`}
            target={returnTo ? undefined : "_blank"}
            variant="default"
          >
            {name}
          </Button>
        ))}
        {providers.length > 0 && <Divider label="or" />}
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
