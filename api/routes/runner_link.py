"""What `signalbox runner` calls. It is no part of the public API, and changes with `protocol.VERSION`."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel

from activities.runner import protocol
from activities.runner.protocol import Poll
from activities.tasks import remote_runners
from activities.tasks.remote_runners import Sender
from api.access import database_of
from api.bodies import receive
from api.parameters import PathId
from api.runner_polls import await_orders
from store.runners import registry
from temporal_workflows import limits
from temporal_workflows.errors import Conflict

router = APIRouter(prefix="/api/runner", include_in_schema=False)

_REPORT_BYTES = 2 * limits.MB
# In base64, with the lock file and the variables' digests.
_PLAN_BYTES = 2 * limits.PLAN_BYTES


async def _sender(request: Request) -> Sender:
    """Before the body is read. The token is checked again in the transaction that acts on it."""
    token = request.headers.get("authorization", "").partition(" ")[2].strip()
    await database_of(request).read(registry.holder, token)
    if (spoken := request.headers.get(protocol.VERSION_HEADER, "none")[:20]) != str(protocol.VERSION):
        raise Conflict(
            f"This runner speaks version {spoken} of the protocol, and the server version {protocol.VERSION}. "
            f"Install Signalbox {request.app.version} on the runner. Its running tasks go on meanwhile."
        )
    return Sender(token, request.headers.get(protocol.STATION_HEADER, ""))


Runner = Annotated[Sender, Depends(_sender)]


@router.post("/poll")
async def poll(request: Request, sender: Runner) -> Response:
    sent = Poll.model_validate_json(await receive(request, _REPORT_BYTES))
    return _answer(await await_orders(request, sender.token, sent))


@router.post("/tasks/{task_id}/received")
async def received(request: Request, sender: Runner, task_id: PathId) -> Response:
    return await _report(request, sender, task_id, remote_runners.acknowledge)


@router.post("/tasks/{task_id}/log")
async def log(request: Request, sender: Runner, task_id: PathId, offset: Annotated[int, Query(ge=0)]) -> Response:
    return await _report(request, sender, task_id, remote_runners.log, offset, await receive(request, _REPORT_BYTES))


@router.post("/tasks/{task_id}/keep-plan")
async def keep_plan(request: Request, sender: Runner, task_id: PathId) -> Response:
    return await _report(request, sender, task_id, remote_runners.keep_plan, await receive(request, _PLAN_BYTES))


@router.post("/tasks/{task_id}/fetch-plan")
async def fetch_plan(request: Request, sender: Runner, task_id: PathId) -> Response:
    return _answer(await database_of(request).read(remote_runners.receive, sender, task_id, remote_runners.fetch_plan))


@router.post("/checkups/{checkup_id}")
async def findings(request: Request, sender: Runner, checkup_id: PathId) -> Response:
    sent = protocol.Findings.model_validate_json(await receive(request, _REPORT_BYTES))
    return _answer(await database_of(request).write(remote_runners.receive_findings, sender, checkup_id, sent))


@router.post("/lookups/{lookup_id}")
async def commit(request: Request, sender: Runner, lookup_id: PathId) -> Response:
    sent = protocol.Found.model_validate_json(await receive(request, _REPORT_BYTES))
    return _answer(await database_of(request).write(remote_runners.receive_commit, sender, lookup_id, sent))


def _add_report(report: Callable[..., str | None], model: type[BaseModel]) -> None:
    @router.post(f"/tasks/{{task_id}}/{report.__name__}")
    async def route(request: Request, sender: Runner, task_id: PathId) -> Response:
        sent = model.model_validate_json(await receive(request, _REPORT_BYTES))
        return await _report(request, sender, task_id, report, sent)


_add_report(remote_runners.last, protocol.Last)
_add_report(remote_runners.pin, protocol.Pin)
_add_report(remote_runners.requirement, protocol.Requirement)
_add_report(remote_runners.checkout, protocol.Checkout)
_add_report(remote_runners.backend, protocol.Backend)


async def _report(request: Request, sender: Sender, task_id: int, report: Any, *sent: Any) -> Response:
    return _answer(await database_of(request).write(remote_runners.receive, sender, task_id, report, *sent))


def _answer(answer: BaseModel) -> Response:
    return Response(answer.model_dump_json(), media_type="application/json")
