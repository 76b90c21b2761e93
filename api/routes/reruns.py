"""Runs a finished run again."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import Response

from api.access import MayRun
from api.answers import PROJECT, created, json_answer, new_router, show
from api.bodies import body
from api.parameters import IdempotencyKey, PathId
from api.views import reruns as views
from api.views import runs as run_views
from store.authority import lookups
from store.runs import reruns, runs
from store.runs.reruns import Rerun
from store.transaction import Row, Tx

router = new_router(f"{PROJECT}/workflows/{{workflow_id}}", "runs")

# How long git's hosts get to say where their branches are. A preview without `latest` only lists that.
_SECONDS_FOR_LATEST, _SECONDS_FOR_A_LIST = 25, 5


@router.post(
    "/runs/{run_id}/rerun",
    status_code=201,
    response_model=run_views.Run,
    responses={200: {"model": views.RerunPreview, "description": "The preview, for `dry_run`."}},
)
async def rerun(
    caller: MayRun,
    workflow_id: PathId,
    run_id: PathId,
    how: Annotated[Rerun, body(Rerun)],
    key: IdempotencyKey = None,
) -> Response:
    """A new run with the same inputs and version. A preview is refused when the rerun would be."""

    def earlier(tx: Tx) -> Row:
        return runs.get(tx, caller.project_id, workflow_id, run_id)

    answers: Sequence[Row] = ()
    if (how.latest or how.dry_run) and (
        asked := await caller.db.write(lambda tx: reruns.ask_for_commits(tx, earlier(tx)))
    ):
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_LATEST if how.latest else _SECONDS_FOR_A_LIST):
                await caller.db.until(lookups.ANSWERED, lookups.are_answered, asked)
        answers = await caller.db.write(lookups.collect, asked)

    def preview(tx: Tx) -> views.RerunPreview:
        return views.preview(run := earlier(tx), how.mode, reruns.preview(tx, caller.actor, run, how, answers))

    def start(tx: Tx) -> Row:
        return reruns.start(tx, caller.actor, earlier(tx), how, answers, "web" if caller.by_cookie else "api", key)

    if how.dry_run:
        return await show(caller, preview)
    return created(json_answer(run_views.run(caller.site, await caller.db.write(start))))
