"""Where other services resume a waiting node. The token in the URL is the only credential."""

from typing import Annotated

from fastapi import Path, Request

from api.access import database_of
from api.answers import new_router
from api.bodies import any_json
from api.openapi import PUBLIC
from store.runs import callbacks
from temporal_workflows import limits

router = new_router("/api/callbacks", "callbacks")

_ANY_JSON: dict[str, object] = {"requestBody": {"content": {"application/json": {"schema": {}}}}}


@router.post("/{token}", openapi_extra={**PUBLIC, **_ANY_JSON})
async def call_back(request: Request, token: Annotated[str, Path(max_length=255)]) -> dict[str, str]:
    """Takes any JSON, once. An early callback is kept. A repeated or late one gets 409."""
    db = database_of(request)
    # A stranger's guess costs a read, and neither a body nor a turn at writing.
    await db.read(callbacks.holder, token)
    await db.write(callbacks.accept, token, await any_json(request, limits.RESULT_BYTES))
    return {"status": "accepted"}
