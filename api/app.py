"""Puts the REST API together."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from api.clean_urls import CleanUrls
from api.errors import answer_errors
from api.openapi import complete
from api.routes import (
    backups,
    callbacks,
    logins,
    logs,
    node_types,
    projects,
    resources,
    runs,
    server,
    tasks,
    users,
    workflows,
)
from api.site import Site
from store.database import Database

# Matched in this order, so the busiest come first.
_ROUTERS = (
    runs.router,
    tasks.router,
    logs.router,
    callbacks.router,
    node_types.router,
    workflows.router,
    *resources.routers,
    projects.router,
    backups.router,
    logins.router,
    users.router,
    server.router,
)


def create_app(db: Database, site: Site) -> FastAPI:
    app = FastAPIOffline(
        title="Signalbox",
        version=version("signalbox"),
        openapi_url="/api/openapi.json",
        docs_url="/api/docs",
        redoc_url=None,
        static_url="/api/docs/assets",
        # Swagger UI would otherwise send the document's address to a public validator.
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,
    )
    app.state.db, app.state.site = db, site
    app.add_middleware(CleanUrls)
    answer_errors(app)
    for router in _ROUTERS:
        app.include_router(router)
    generate = app.openapi
    app.openapi = cache(lambda: complete(generate(), _ROUTERS))  # type: ignore[method-assign]
    return app
