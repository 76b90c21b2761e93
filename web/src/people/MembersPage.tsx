import { Radio, Stack } from "@mantine/core";
import { changesOf } from "../api/changes";
import { api, ask, type Schemas } from "../api/client";
import { useProject } from "../api/queries";
import type { Form } from "../resources/kit/bind";
import { IdSelect } from "../resources/kit/fields";
import { ResourcePage } from "../resources/kit/ResourcePage";
import { Person } from "./Person";
import { useMembers } from "./useMembers";
import { type Named, useUsers } from "./users";

type Member = Named<Schemas["ShownMember"]>;
type Draft = Schemas["NewMember"];

const ROLES = {
  guest: { label: "Guest", description: "Sees everything but secrets, and changes nothing." },
  task_runner: { label: "Task runner", description: "Also starts, stops and approves." },
  manager: { label: "Manager", description: "Also changes workflows, templates and other resources." },
  owner: { label: "Owner", description: "Also changes the project and its members." },
};

export default function MembersPage() {
  const { id, params, may } = useProject();
  const of = (member: Member) => ({ path: { project_id: id, user_id: member.id } });
  return (
    <ResourcePage<Member, Draft>
      title="Members"
      noun="member"
      about="Members see this project, and their role says what else they may do. Admins may do everything."
      query={useMembers()}
      mayChange={may.manageUsers}
      adds
      viewable={false}
      columns={[
        ["Username", (member) => <Person {...member} />],
        ["Full name", (member) => member.fullName],
        ["Role", (member) => ROLES[member.role].label],
      ]}
      draft={(member) => ({ user_id: member?.id ?? 0, role: member?.role ?? "task_runner" })}
      size="md"
      Fields={Fields}
      save={(body, member) =>
        member
          ? ask(
              api.PUT("/api/project/{project_id}/users/{user_id}", {
                params: of(member),
                body: changesOf({ role: body.role }, member),
              }),
            )
          : ask(api.POST("/api/project/{project_id}/users", { params, body }))
      }
      removal={{ verb: "Remove", effect: "They lose their access to this project, and keep their account." }}
      remove={(member) => ask(api.DELETE("/api/project/{project_id}/users/{user_id}", { params: of(member) }))}
    />
  );
}

function Fields({ form, item }: { form: Form<Draft>; item?: Member }) {
  const members = useMembers().data;
  const users = useUsers()
    .data?.filter(({ id }) => id === item?.id || !members?.some((member) => member.id === id))
    .map(({ id, username, fullName }) => ({ id, name: fullName ? `${fullName} (${username})` : username }));
  return (
    <>
      <IdSelect
        label="User"
        required
        readOnly={Boolean(item)}
        nothingFoundMessage="No such user outside this project. An admin can add one."
        items={users}
        {...form.id("user_id")}
      />
      <Radio.Group label="Role" value={form.values.role} onChange={(role) => form.set({ role: role as Draft["role"] })}>
        <Stack gap="xs" mt="xs">
          {Object.entries(ROLES).map(([role, words]) => (
            <Radio key={role} value={role} {...words} />
          ))}
        </Stack>
      </Radio.Group>
    </>
  );
}
