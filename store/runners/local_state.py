"""Keeps the tasks that need a repository's local Terraform state with the one folder that has it.

Only `init` shows whether a backend is local. So the queue goes by a template's last task, and each task asks again.
"""

from sqlalchemy import select

from store import changes, tables
from store.people.events import Actor, record
from store.runners import stations
from store.tables.runners import remote_backends, state_homes
from store.tasks import rows
from store.transaction import Row, Tx
from temporal_workflows.errors import NotFound

_REPOSITORIES = tables.resources["repository"]
HOW_TO_MOVE = "If the state has been moved or is lost, an admin can say so on the page of runners."


def _home(tx: Tx, repository_id: int) -> str | None:
    home: str | None = tx.scalar(select(state_homes.c.state_store).where(state_homes.c.repository_id == repository_id))
    return home


def keeper(tx: Tx, state_store: str) -> Row | None:
    return next((station for station in stations.everyone(tx) if station.state_store == state_store), None)


def _was_remote(tx: Tx, task: Row) -> bool:
    return bool(tx.first(select(remote_backends).where(remote_backends.c.template_id == task.template_id)))


def _where(tx: Tx, state_store: str) -> str:
    return f"with {stations.title(station)}" if (station := keeper(tx, state_store)) else "in a folder that is gone"


def tied_to(tx: Tx, task: Row) -> Row | None:
    """The station that a queued task must wait for. If that could never take it, it finds out for itself."""
    if not task.state_repository_id or not (home := _home(tx, task.state_repository_id)):
        return None
    if _was_remote(tx, task):
        return None
    station = keeper(tx, home)
    return station if station and stations.takes(station, task.project_id, task.runner_tag) else None


def settle(tx: Tx, task_id: int, is_local: bool) -> str | None:
    """Returns why the task must not go on where it is."""
    task = rows.brief(tx, task_id)
    if task is None or not task.state_repository_id:
        return None
    here: Row = stations.named(tx, task.runner)
    if (earlier := _home_of_earlier_repository(tx, task)) and earlier != here.state_store:
        return (
            f"Nothing was planned: the template's repository has changed, and its state is {_where(tx, earlier)}. "
            'Run it there to move the state, or run once with "reconfigure" to leave it behind.'
        )
    tx.run(remote_backends.delete().where(remote_backends.c.template_id == task.template_id))
    if not is_local:
        tx.insert(remote_backends, template_id=task.template_id, project_id=task.project_id)
        return None
    if (home := _home(tx, task.state_repository_id)) is None:
        if not _repository(tx, task.state_repository_id):
            return "Nothing was planned: the repository has been deleted, so where its local state is is not known."
        tx.insert(state_homes, repository_id=task.state_repository_id, state_store=here.state_store)
    elif home != here.state_store:
        where = _where(tx, home)
        return f"Nothing was planned: this repository's local state is {where}, and not here. {HOW_TO_MOVE}"
    return None


def _home_of_earlier_repository(tx: Tx, task: Row) -> str | None:
    """Only the runner that has a template's state can notice that it is being left behind."""
    for last in rows.newest(tx, task.project_id, 1, task.template_id, status="success"):
        if last.state_repository_id not in (None, task.state_repository_id) and not _was_remote(tx, task):
            is_given_up = rows.get(tx, task.project_id, task.id).spec.get("params", {}).get("reconfigure")
            return None if is_given_up else _home(tx, last.state_repository_id)
    return None


def all_homes(tx: Tx) -> list[Row]:
    columns = state_homes, _REPOSITORIES.c.name, _REPOSITORIES.c.project_id, tables.projects.c.name.label("project")
    statement = select(*columns).select_from(state_homes.join(_REPOSITORIES).join(tables.projects))
    return list(tx.all(statement.order_by(state_homes.c.repository_id)))


def move(tx: Tx, actor: Actor, repository_id: int, station_name: str) -> None:
    if not _home(tx, repository_id):
        raise NotFound(f"No local state is known of a repository with the id {repository_id}.")
    if (station := stations.named(tx, station_name)) is None:
        raise NotFound(f'There is no station named "{station_name}".')
    own = state_homes.c.repository_id == repository_id
    tx.run(state_homes.update().where(own).values(state_store=station.state_store))
    repository = _repository(tx, repository_id)
    actor = Actor(actor.user_id, actor.username, repository.project_id)
    moved = f"now has its local state with {stations.title(station)}"
    record(tx, actor, "repository", repository_id, repository.name, moved)
    tx.announce(changes.QUEUE, changes.RUNNERS)


def _repository(tx: Tx, repository_id: int) -> Row:
    return tx.first(select(*_REPOSITORIES.c["name", "project_id"]).where(_REPOSITORIES.c.id == repository_id))
