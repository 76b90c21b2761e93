import { Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";
import { api, ask, type Schemas } from "../api/client";
import { Empty, Loaded, Page } from "../common/Page";
import { type Columns, DataTable } from "../resources/kit/DataTable";
import { usePaging } from "../resources/kit/paging";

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
  const projectId = Number(useParams().projectId) || undefined;
  return <Audit key={projectId} projectId={projectId} />;
}

function Audit({ projectId }: { projectId?: number }) {
  const paging = usePaging();
  const { query } = paging;
  const events = useQuery({
    queryKey: projectId ? ["project", projectId, "events", query] : ["events", query],
    queryFn: () =>
      ask(
        projectId
          ? api.GET("/api/project/{project_id}/events", { params: { path: { project_id: projectId }, query } })
          : api.GET("/api/events", { params: { query } }),
      ),
    placeholderData: keepPreviousData,
  });
  return (
    <Page title="Audit log">
      <Loaded query={events}>
        {(found) =>
          found.length ? (
            <>
              <DataTable items={paging.page(found)} columns={projectId ? COLUMNS : WITH_PROJECT} />
              {paging.buttons(found)}
            </>
          ) : (
            <Empty title="Nothing has happened yet">
              Every change, start and decision in your projects shows here.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
