"""Turns every failure into `{"error": "<a sentence>"}`."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails
from sqlalchemy.exc import IntegrityError
from starlette.exceptions import HTTPException

from api.middleware import security_headers
from store.project_file.mistakes import Mistake
from temporal_workflows import errors
from temporal_workflows.graph.model import Problem
from temporal_workflows.wire import explain

_STATUSES: dict[type, int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.TooMany: 429,
    errors.Unavailable: 503,
    errors.SignalboxError: 400,
}
_FAULTS_NAMED = 5


class Refusal(BaseModel):
    error: str = Field(description="A sentence that names the cause.")
    problems: list[Problem] | None = Field(default=None, description="Of an invalid workflow.")
    mistakes: list[Mistake] | None = Field(default=None, description="Of an invalid project file.")
    in_use: bool | None = Field(default=None, alias="inUse", description="Something else needs it.")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None, /, **details: Any) -> JSONResponse:
    return JSONResponse({"error": message, **details}, status, headers)


def explain_all(faults: Sequence[ErrorDetails], sent: Any = None) -> str:
    # A misspelt field is often the cause of the others.
    faults = sorted(faults, key=lambda fault: fault["type"] != "extra_forbidden")
    more = f" There are {len(faults)} problems in all." if len(faults) > _FAULTS_NAMED else ""
    return " ".join(explain(fault, sent) for fault in faults[:_FAULTS_NAMED]) + more


def answer_errors(app: FastAPI) -> None:
    app.exception_handler(errors.SignalboxError)(_refused)
    app.exception_handler(ValidationError)(_invalid_body)
    app.exception_handler(RequestValidationError)(_invalid_parameter)
    app.exception_handler(IntegrityError)(_overtaken)
    app.exception_handler(HTTPException)(_unrouted)
    app.exception_handler(Exception)(_crashed)


async def _refused(_: Request, error: errors.SignalboxError) -> JSONResponse:
    status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, errors.Throttled):
        headers["Retry-After"] = str(error.seconds)
    return refusal(status, str(error), headers, **error.details)


async def _invalid_body(_: Request, error: ValidationError) -> JSONResponse:
    return refusal(400, explain_all(error.errors(include_url=False)))


async def _invalid_parameter(_: Request, error: RequestValidationError) -> JSONResponse:
    # A location starts with "path", "query" or "header". Two dependencies may report one parameter.
    faults = {fault["loc"]: fault | {"loc": fault["loc"][1:]} for fault in error.errors()}
    return refusal(400, explain_all(list(faults.values())))


async def _overtaken(_: Request, error: IntegrityError) -> JSONResponse:
    """The caller's project or account can be deleted between the access check and the write."""
    logging.getLogger(__name__).warning("A request broke a constraint: %s", error.orig)
    return refusal(409, "Something that this request needs was changed or deleted at the same moment.")


async def _unrouted(request: Request, error: HTTPException) -> JSONResponse:
    path = request.scope["path"][:200]
    known = {404: f"There is nothing at {path}.", 405: f"{path} does not take {request.method}."}
    return refusal(error.status_code, known.get(error.status_code, f"{error.detail}."), error.headers)


async def _crashed(_: Request, __: Exception) -> JSONResponse:
    """Starlette sends this answer from outside every middleware, so it brings its own headers."""
    return refusal(500, "Signalbox failed unexpectedly. The server's log has the cause.", security_headers.HEADERS)
