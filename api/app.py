"""Puts the REST API and the web app together."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from api.errors import answer_errors
from api.middleware.clean_urls import CleanUrls
from api.middleware.request_metrics import RequestMetrics
from api.middleware.security_headers import DOCS_URL, SecurityHeaders
from api.middleware.web_app import BUILT_IN, WebApp
from api.openapi import complete
from api.routes import (
    backups,
    bots,
    callbacks,
    chat,
    finding,
    inbox,
    locks,
    logins,
    logs,
    node_types,
    oidc,
    project_file,
    projects,
    reruns,
    resources,
    runner_link,
    runners,
    runs,
    server,
    simulations,
    steps,
    tasks,
    triggers,
    users,
    webhooks,
    workflows,
)
from api.site import Site
from api.unknown_input import refuse_unknown_input
from store.database import Database

# Matched in this order, so the busiest come first.
_ROUTERS = (
    runs.router,
    runner_link.router,
    tasks.router,
    logs.router,
    callbacks.router,
    webhooks.router,
    node_types.router,
    workflows.router,
    simulations.router,
    # Before the resources, or `integrations/aliases` would pass for an id.
    *triggers.routers,
    *resources.routers,
    chat.router,
    projects.router,
    bots.router,
    backups.router,
    project_file.router,
    logins.router,
    oidc.router,
    inbox.router,
    steps.router,
    finding.router,
    locks.router,
    reruns.router,
    runners.router,
    users.router,
    server.router,
)
_ROUTES = [route for router in _ROUTERS for route in router.routes]
refuse_unknown_input(_ROUTES)


def create_app(db: Database, site: Site, web_dir: Path | None = None) -> FastAPI:
    app = FastAPIOffline(
        title="Signalbox",
        version=version("signalbox"),
        openapi_url="/api/openapi.json",
        docs_url=DOCS_URL,
        redoc_url=None,
        static_url="/api/docs/assets",
        # Swagger UI would otherwise send the document's address to a public validator.
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,
        # A plugin that sets up OpenTelemetry would otherwise export each URL, and some of ours are credentials.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.db, app.state.site = db, site
    # The last one added sees a request first.
    app.add_middleware(WebApp, directory=web_dir or BUILT_IN)
    app.add_middleware(CleanUrls)
    app.add_middleware(SecurityHeaders)
    app.add_middleware(RequestMetrics)
    answer_errors(app)
    # `include_router` would build each route a second time, and add a level to every match.
    app.routes.extend(_ROUTES)
    generate = app.openapi
    app.openapi = cache(lambda: complete(generate(), app.routes))  # type: ignore[method-assign]
    return app
