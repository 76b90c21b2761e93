import { Text } from "@mantine/core";
import { IconArrowsExchange } from "@tabler/icons-react";
import { useState } from "react";
import { api, ask, type Schemas } from "../api/client";
import { Select } from "../common/Select";
import { DataTable } from "../resources/kit/DataTable";
import { FormDialog } from "../resources/kit/FormDialog";
import { RowButton } from "../resources/kit/ResourcePage";
import { type Station, stationsOf, titleOf, useFleet } from "./fleet";
import { Part } from "./Part";

type LocalState = Schemas["LocalState"];

export function LocalStates() {
  const fleet = useFleet((all) => all).data;
  const [moving, setMoving] = useState<LocalState>();
  if (!fleet?.local_states.length) return null;
  const stations = stationsOf(fleet);
  const keeper = (state: LocalState) => stations.filter(({ name }) => name === state.station).map(titleOf)[0];
  return (
    <Part title="Local Terraform state" about="Tasks that need a repository's local state run only where it is.">
      <DataTable
        items={fleet.local_states.map((state) => ({ ...state, id: state.repository_id }))}
        columns={[
          ["Repository", (state) => <b>{state.repository}</b>],
          ["Project", (state) => state.project],
          ["Is with", (state) => keeper(state) ?? "A runner that is gone"],
        ]}
        actions={(state) => (
          <RowButton verb="Record a move of" name={state.repository} onClick={() => setMoving(state)}>
            <IconArrowsExchange size={18} aria-hidden />
          </RowButton>
        )}
      />
      {moving && <Move state={moving} stations={stations} onClose={() => setMoving(undefined)} />}
    </Part>
  );
}

function Move({ state, stations, onClose }: { state: LocalState; stations: Station[]; onClose: () => void }) {
  const [station, setStation] = useState<string | null>(null);
  const params = { path: { repository_id: state.repository_id } };
  return (
    <FormDialog
      title={`Where is the state of ${state.repository} now?`}
      action="Record the move"
      danger
      save={() => ask(api.PUT("/api/local-states/{repository_id}", { params, body: { station: station ?? "" } }))}
      onClose={onClose}
    >
      <Text size="sm">
        This copies no file. First copy{" "}
        <b>
          runner/terraform/project-{state.project_id}/repository-{state.repository_id}
        </b>{" "}
        to the other data directory, or its tasks start from an empty state.
      </Text>
      <Select
        label="Now with"
        required
        data={stations.map((each) => ({ value: each.name, label: `${titleOf(each)} (${each.name})` }))}
        value={station}
        onChange={setStation}
      />
    </FormDialog>
  );
}
