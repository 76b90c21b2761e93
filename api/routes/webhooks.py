"""Where other services set off a webhook. Its alias and its own authentication are the only credentials."""

from typing import Annotated

from fastapi import HTTPException, Path, Request, Response

from api.answers import new_router
from api.openapi import PUBLIC
from api.webhook_deliveries import take_delivery

router = new_router("/api/integrations", "integrations")


@router.get("/{alias}", status_code=204, openapi_extra=PUBLIC)
@router.post("/{alias}", status_code=204, openapi_extra=PUBLIC)
async def deliver(request: Request, alias: Annotated[str, Path(max_length=255)]) -> Response:
    """204 whenever sending it again would change nothing, and to GitLab for a refused start too.

    `X-Signalbox-Outcome` says what became of it.
    """
    # FastAPI lets a GET route answer HEAD, which link checkers send in the belief that it starts nothing.
    if request.method == "HEAD":
        raise HTTPException(405, headers={"Allow": "GET, POST"})
    return await take_delivery(request, alias)
