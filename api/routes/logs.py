"""A task's log."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Query, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent

from api.access import Member
from api.answers import PROJECT, new_router
from api.logs import reading
from api.logs.lines import OutputLine
from api.routes.tasks import FoundTask
from temporal_workflows.wire import LARGEST_ID

router = new_router(f"{PROJECT}/tasks/{{task_id}}", "logs")

After = Annotated[int, Query(ge=0, le=LARGEST_ID, description="Only the lines after the one with this id.")]


@router.get("/output", response_model=list[OutputLine])
async def get_output(
    caller: Member,
    task: FoundTask,
    after: After = 0,
    limit: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
) -> Response:
    return StreamingResponse(reading.json_lines(caller.db, task, after, limit), media_type="application/json")


@router.get("/raw_output", response_class=PlainTextResponse)
async def get_raw_output(caller: Member, task: FoundTask) -> Response:
    """The whole log as text, without ANSI codes."""
    return StreamingResponse(reading.plain_text(caller.db, task), media_type="text/plain")


@router.get("/output/stream", response_class=EventSourceResponse)
async def stream_output(
    caller: Member,
    task: FoundTask,
    after: After = 0,
    unfinished: Annotated[bool, Query(description="Also send the line that has no newline yet.")] = False,
    resume: Annotated[int, Header(alias="Last-Event-ID", ge=0, le=LARGEST_ID)] = 0,
) -> AsyncIterator[ServerSentEvent]:
    """`lines` events, each with an array of lines, and `end` when the task has ended."""
    async for event in reading.live_tail(caller, task.id, resume or after, unfinished=unfinished):
        yield event
