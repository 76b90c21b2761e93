"""Runners, workers and where Terraform's local state is."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from activities.runner.isolation.policy import Means
from api.views.base import Shown
from store.runners import local_state, registry, stations
from store.tasks import queue
from store.transaction import Row, Tx


class StationTask(Shown):
    id: int
    project_id: int
    template_id: int
    status: str


class Station(Shown):
    """One data directory in which tasks run."""

    name: str
    host: str
    version: str
    isolation: Means
    allow_unisolated: bool
    capacity: int = Field(description="How many tasks it works on at once.")
    seen: datetime = Field(description="Its last contact.")
    reachable: bool
    tasks: list[StationTask] = Field(description="Those that it has begun, and that have not ended.")


class Runner(Shown):
    id: int
    name: str
    tags: list[str]
    project_ids: list[int]
    created: datetime
    stations: list[Station] = Field(description="One for each data directory with which its token was used.")


class RunnerWithToken(Runner):
    token: str = Field(description="It is not shown again.")


class LocalState(Shown):
    repository_id: int
    repository: str
    project_id: int
    project: str
    station: str | None = Field(description="None if the folder that had it is gone.")


class Fleet(Shown):
    runners: list[Runner]
    workers: list[Station]
    local_states: list[LocalState]


def fleet(tx: Tx) -> Fleet:
    everyone = stations.everyone(tx)
    keepers = {station.state_store: station.name for station in reversed(everyone) if not station.revoked}
    return Fleet(
        runners=[_runner(tx, row, everyone) for row in registry.all_of(tx)],
        workers=_stations(tx, everyone, None),
        local_states=[
            LocalState(**home._mapping, repository=home.name, station=keepers.get(home.state_store))
            for home in local_state.all_homes(tx)
        ],
    )


def runner(tx: Tx, runner_id: int) -> Runner:
    return _runner(tx, registry.get(tx, runner_id), stations.everyone(tx))


def with_token(tx: Tx, runner_id: int, token: str) -> RunnerWithToken:
    return RunnerWithToken(**vars(runner(tx, runner_id)), token=token)


def _runner(tx: Tx, row: Row, everyone: Sequence[Row]) -> Runner:
    return Runner(**row._mapping, stations=_stations(tx, everyone, row.id))


def _stations(tx: Tx, everyone: Sequence[Row], runner_id: int | None) -> list[Station]:
    return [
        Station(
            **row._mapping,
            reachable=not stations.is_away(row, tx.now),
            tasks=[StationTask(**task._mapping) for task in queue.begun_at(tx, row.name)],
        )
        for row in sorted(everyone, key=lambda row: (row.host, row.name))
        if row.runner_id == runner_id
    ]
