import { Text } from "@mantine/core";
import { useParams } from "react-router";
import { api, ask, type Schemas } from "../api/client";
import { Empty, Page } from "../common/Page";
import { useNewestFirst } from "../common/useNewestFirst";
import type { Columns } from "../resources/kit/DataTable";
import { PagedTable } from "../resources/kit/PagedTable";

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const COLUMNS: Columns<Schemas["Event"]> = [
  [
    "When",
    ({ created }) => (
      <Text component="time" dateTime={created} size="sm" c="dimmed" textWrap="nowrap">
        {TIME.format(new Date(created))}
      </Text>
    ),
  ],
  ["Who", (event) => event.username ?? "Signalbox"],
  ["What", (event) => event.description],
];
const WITH_PROJECT: typeof COLUMNS = [...COLUMNS, ["Project", (event) => event.project_name]];

export default function AuditPage() {
  const projectId = Number(useParams().projectId);
  const events = useNewestFirst(projectId ? ["project", projectId, "events"] : ["events"], (query) =>
    ask(
      projectId
        ? api.GET("/api/project/{project_id}/events", { params: { path: { project_id: projectId }, query } })
        : api.GET("/api/events", { params: { query } }),
    ),
  );
  return (
    <Page title="Audit log">
      <PagedTable
        query={events}
        columns={projectId ? COLUMNS : WITH_PROJECT}
        empty={
          <Empty title="Nothing has happened yet">Every change, start and decision in your projects shows here.</Empty>
        }
      />
    </Page>
  );
}
