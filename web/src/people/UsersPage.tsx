import { Checkbox, TextInput } from "@mantine/core";
import { changesOf } from "../api/changes";
import { api, ask, type Schemas } from "../api/client";
import { useUser } from "../api/queries";
import { CurrentPassword, SecretInput } from "../common/SecretInput";
import type { Form } from "../resources/kit/bind";
import { ResourcePage } from "../resources/kit/ResourcePage";
import { useProviders } from "../shell/SingleSignOn";
import { ForAdmins } from "./ForAdmins";
import { Person } from "./Person";
import { type Named, PASSWORD_RULE, useUsers } from "./users";

type User = Named<Schemas["ShownUser"]>;
type Draft = Schemas["UserChangeEdit"];

const of = (user: User) => ({ path: { user_id: user.id } });

export default function UsersPage() {
  return (
    <ForAdmins title="Users" instead="Ask an admin to add someone, or to reset a password.">
      <Users />
    </ForAdmins>
  );
}

function Users() {
  return (
    <ResourcePage<User, Draft>
      title="Users"
      noun="user"
      about="Everyone who can log in. A user sees a project once they are added to its members."
      query={useUsers()}
      mayChange
      columns={[
        ["Username", (user) => <Person {...user} />],
        ["Full name", (user) => user.fullName],
        ["Email", (user) => user.email],
        ["Access", (user) => (user.admin ? "Admin" : "User")],
      ]}
      draft={(user) => ({
        username: user?.username ?? "",
        name: user?.fullName ?? "",
        email: user?.email ?? "",
        admin: user?.admin ?? false,
      })}
      size="md"
      Fields={Fields}
      save={(body, user) =>
        user
          ? ask(
              api.PUT("/api/users/{user_id}", {
                params: of(user),
                body: changesOf(body, { ...user, name: user.fullName }),
              }),
            )
          : ask(api.POST("/api/users", { body }))
      }
      removal={{ verb: "Delete", effect: "Their sessions and API tokens stop working. This cannot be undone." }}
      remove={(user) => ask(api.DELETE("/api/users/{user_id}", { params: of(user) }))}
    />
  );
}

function Fields({ form, item }: { form: Form<Draft>; item?: User }) {
  const mayInvite = useProviders().length > 0 && !item;
  const me = useUser().data;
  const isOwn = item !== undefined && item.id === me?.id;
  const invitation = mayInvite
    ? " Leave it empty for someone who will use single sign-on with this email address."
    : "";
  return (
    <>
      <TextInput label="Username" required data-autofocus {...form.text("username")} />
      <TextInput label="Full name" {...form.text("name")} />
      <TextInput label="Email" inputMode="email" {...form.text("email")} />
      <SecretInput
        label={item ? "New password" : "Password"}
        placeholder={item && "Unchanged"}
        description={PASSWORD_RULE + invitation}
        required={!item && !mayInvite}
        {...form.text("password")}
      />
      {isOwn && me?.can_change_password && form.values.password && (
        <CurrentPassword {...form.text("current_password")} />
      )}
      <Checkbox
        label="Admin"
        description="Manages users, and may do everything in every project."
        {...form.flag("admin")}
      />
    </>
  );
}
