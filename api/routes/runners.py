"""Runners and workers, for admins."""

from typing import Annotated

from fastapi import Path, Response

from api.access import Admin
from api.answers import new_router, show
from api.bodies import body
from api.edits import Edit, edit_of
from api.parameters import PathId
from api.views import runners as views
from store.runners import absence, local_state, registry
from store.transaction import Tx
from temporal_workflows.wire import Name, Wire

router = new_router("/api", "runners")


class StateMove(Wire):
    station: Name


SentRunner = Annotated[registry.Registration, body(registry.Registration)]


@router.get("/runners", response_model=views.Fleet)
async def list_runners(caller: Admin) -> Response:
    return await show(caller, views.fleet)


@router.post("/runners", status_code=201)
async def register_runner(caller: Admin, sent: SentRunner) -> views.RunnerWithToken:
    return await caller.db.write(lambda tx: views.with_token(tx, *registry.register(tx, caller.actor, sent)))


@router.put("/runners/{runner_id}", status_code=204)
async def update_runner(
    caller: Admin, runner_id: PathId, edit: Annotated[Edit, edit_of(registry.Registration)]
) -> None:
    def store(tx: Tx) -> None:
        sent = edit.applied(lambda: views.runner(tx, runner_id))
        registry.update(tx, caller.actor, runner_id, registry.Registration.model_validate(sent))

    await caller.db.write(store)


@router.post("/runners/{runner_id}/token")
async def replace_runner_token(caller: Admin, runner_id: PathId) -> views.RunnerWithToken:
    """The old token stops working. Tasks go on, and report once the runner is started with the new one."""
    return await caller.db.write(
        lambda tx: views.with_token(tx, runner_id, registry.replace_token(tx, caller.actor, runner_id))
    )


@router.delete("/runners/{runner_id}", status_code=204)
async def revoke_runner(caller: Admin, runner_id: PathId) -> None:
    """Its unfinished tasks are stopped."""
    await caller.db.write(registry.revoke, caller.actor, runner_id)


@router.delete("/stations/{name}", status_code=204)
async def forget_station(caller: Admin, name: Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]) -> None:
    """For a machine that is gone for good."""
    await caller.db.write(absence.forget, caller.actor, name)


@router.put("/local-states/{repository_id}", status_code=204)
async def move_local_state(caller: Admin, repository_id: PathId, sent: Annotated[StateMove, body(StateMove)]) -> None:
    """Say at which station a repository's local Terraform state is now. This copies no file."""
    await caller.db.write(local_state.move, caller.actor, repository_id, sent.station)
