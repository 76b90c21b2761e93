import { Stack, TextInput } from "@mantine/core";
import { changesOf } from "../api/changes";
import { api, ask, type Schemas } from "../api/client";
import { useUser } from "../api/queries";
import { ChatLinks } from "../channels/ChatLinks";
import { Loaded, Page } from "../common/Page";
import { CurrentPassword, SecretInput } from "../common/SecretInput";
import { useForm } from "../resources/kit/bind";
import { useEdit } from "../resources/kit/useEdit";
import { ConnectProvider } from "./ConnectProvider";
import { FormPanel } from "./Panel";
import { Tokens } from "./Tokens";
import { PASSWORD_RULE } from "./users";

type User = Schemas["CurrentUser"];

export default function AccountPage() {
  return (
    <Page title="Account">
      <Loaded query={useUser()}>
        {(user) => (
          <Stack>
            <Profile user={user} />
            {user.can_change_password && <Password user={user} />}
            <ConnectProvider connected={user.external ?? false} />
            <Tokens />
            <ChatLinks />
          </Stack>
        )}
      </Loaded>
    </Page>
  );
}

function Profile({ user }: { user: User }) {
  const { refetch } = useUser();
  const params = { path: { user_id: user.id } };
  const { form, edited, submit, catchUp } = useEdit<User, Schemas["UserChangeEdit"]>({
    item: user,
    draft: ({ username, name, email }) => ({ username, name, email: email ?? "" }),
    save: (fields, read) => ask(api.PUT("/api/users/{user_id}", { params, body: changesOf(fields, read) })),
    reload: async () => (await refetch()).data,
  });
  return (
    <FormPanel
      title="Profile"
      about={
        user.can_change_password
          ? `You log in as ${user.username}, or with your email address.`
          : `Your username is ${user.username}.`
      }
      action="Save"
      done="Your profile is saved."
      edited={edited}
      save={() => submit().then(catchUp)}
    >
      <TextInput label="Full name" autoComplete="name" {...form.text("name")} />
      <TextInput label="Email" inputMode="email" autoComplete="email" {...form.text("email")} />
    </FormPanel>
  );
}

const NO_PASSWORD = { current_password: "", password: "", again: "" };

function Password({ user }: { user: User }) {
  const form = useForm(NO_PASSWORD);

  async function save() {
    const { again, ...body } = form.values;
    if (body.password !== again) throw new Error("The two passwords differ.");
    await ask(api.POST("/api/users/{user_id}/password", { params: { path: { user_id: user.id } }, body }));
    form.set(NO_PASSWORD);
  }

  return (
    <FormPanel
      title="Password"
      about="A change logs you out everywhere else. API tokens keep working."
      action="Change password"
      done="Your password is changed."
      save={save}
    >
      <CurrentPassword {...form.text("current_password")} />
      <SecretInput label="New password" description={PASSWORD_RULE} required {...form.text("password")} />
      <SecretInput label="Repeat it" required {...form.text("again")} />
    </FormPanel>
  );
}
