"""The commands that run a server, or work on its data."""

from collections.abc import Callable, Coroutine
from functools import partial
from inspect import Parameter, Signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from temporal_workflows.errors import Invalid

if TYPE_CHECKING:
    from signalbox.settings import Settings


def _option(kind: Any, text: str, default: str | bool = False) -> Any:
    return Annotated[kind | None, Option(help=text, show_default=default)]


def _argument(name: str, kind: Any, text: str) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=Annotated[kind, typer.Argument(help=text)])


# The defaults are the settings' own, so that an option that is not given leaves the environment's value.
_DIALLING = {
    "url": _option(str, "The address of Signalbox."),
    "runner_token_file": _option(Path, "A file with the token, in place of SIGNALBOX_RUNNER_TOKEN."),
    "tls_ca": _option(Path, "The authority of the server's certificate, if it is a private one."),
    "allow_http": _option(bool, "Send the token and get secrets over plain HTTP, also beyond this machine."),
}
_OPTIONS = {
    "data_dir": _option(Path, "Where the database and the tasks' files are kept.", "~/.local/share/signalbox"),
    "database_url": _option(str, "postgresql://user@host/database, or sqlite:////path/to/file.", "SQLite"),
    "host": _option(str, "The address to listen on.", "127.0.0.1"),
    "port": _option(int, "The port to listen on.", "3000"),
    "web_host": _option(str, "The public URL, for links and callbacks. A worker needs it.", "its host and port"),
    "trusted_proxies": _option(str, "Addresses or networks whose X-Forwarded-For is believed, with commas."),
    "max_parallel_tasks": _option(int, "Tasks at once; more are queued. With 0 it runs none itself.", "256"),
    "forward_env": _option(str, "Names of variables that tasks inherit, with commas."),
    "isolation": _option(str, "How tasks are isolated: auto, namespaces, landlock or none.", "auto"),
    "allow_unisolated": _option(bool, "Without isolation, still let others than admins manage resources."),
    "contact_seconds": _option(int, "Report in this often, up to 50. After three misses, it is unreachable.", "15"),
    "hide_from_tasks": _option(str, "More paths that tasks must not read, with commas."),
    "writable_by_tasks": _option(str, "Paths that tasks may change though they would be read-only, with commas."),
    "cgroups": _option(str, "Folders of cgroups in which tasks are capped, with commas.", "what systemd delegates"),
    "keep_runs_days": _option(int, "Delete runs and tasks this long after their end.", "never"),
    "keep_logs_days": _option(int, "Delete tasks' logs this long after their end.", "never"),
    "monitor_port": _option(int, "Serve /metrics, /healthz and /readyz on this port.", "off"),
    "monitor_host": _option(str, "That port's address. It has no login.", "127.0.0.1"),
    "log_format": _option(str, "text or json.", "text"),
    "log_level": _option(str, "debug, info, warning or error. At info, each run and task is logged.", "warning"),
    "temporal_port": _option(int, "The embedded Temporal's port, always on loopback.", "7233"),
    "temporal_ui_port": _option(int, "The port of its Web UI, always on loopback.", "8233"),
    "temporal_binary": _option(Path, "Use this `temporal` and download none."),
    "temporal_address": _option(str, "Use the cluster at host:port and embed none."),
    "temporal_tls": _option(bool, "Reach it over TLS. A certificate or SIGNALBOX_TEMPORAL_API_KEY implies this."),
    "temporal_tls_ca": _option(Path, "The authority of its certificate, as PEM, if it is a private one."),
    "temporal_tls_cert": _option(Path, "A client certificate, as PEM."),
    "temporal_tls_key": _option(Path, "That certificate's key."),
    "temporal_tls_server_name": _option(str, "The name in its certificate, if that is not the address's."),
    "temporal_namespace": _option(str, "Temporal's namespace.", "default"),
    "temporal_ui_url": _option(str, "That cluster's Web UI, for links."),
}
STORE = ("data_dir", "database_url")
_MONITORING = ("monitor_port", "monitor_host", "log_format", "log_level")
_API = ("host", "port", "web_host", "trusted_proxies", "temporal_namespace", "temporal_ui_url", *_MONITORING)
_CLUSTER = ("temporal_address", "temporal_namespace", *(name for name in _OPTIONS if name.startswith("temporal_tls")))
_ISOLATION = ("isolation", "allow_unisolated", "hide_from_tasks", "writable_by_tasks")
_RUNNER = ("max_parallel_tasks", "forward_env", *_ISOLATION, "cgroups", "contact_seconds")
_WORKER = ("web_host", "keep_runs_days", "keep_logs_days", *_RUNNER, *_CLUSTER, *_MONITORING)


def add_commands(app: typer.Typer) -> None:
    everything = "Run the web app, the API, a worker and a runner, with an embedded Temporal and its Web UI."
    add_command(app, "serve", everything, "signalbox.server:serve", *_OPTIONS)
    add_command(app, "demo", "Serve, with an example project and a started run.", "signalbox.demo:demo", *_OPTIONS)
    api = "Run the web app and the API alone, on PostgreSQL."
    add_command(app, "api", api, "signalbox.roles.api:serve_api", *STORE, *_API)
    worker = "Run a worker and its runner alone, on PostgreSQL and a Temporal cluster."
    add_command(app, "worker", worker, "signalbox.roles.worker:serve_worker", *STORE, *_WORKER)
    runner = "Run tasks on this machine for a Signalbox elsewhere, which it reaches through the API alone."
    remote = *_DIALLING, "data_dir", *_RUNNER, *_MONITORING
    add_command(app, "runner", runner, "signalbox.runners.remote_runner:serve_runner", *remote)
    tag = _argument("name", str, "The runner's name, which is also its tag.")
    register = "Register a runner with the token in SIGNALBOX_RUNNER_TOKEN, unless that has been done before."
    add_command(
        app, "register-runner", register, "signalbox.maintenance.runner_registration:register", *STORE, argument=tag
    )
    rotate = (
        "Seal every secret with a new key. Stop the server first.\n\n"
        "The new key is the first in SIGNALBOX_ENCRYPTION_KEY, or else a fresh one in the data directory."
    )
    add_command(app, "rotate-key", rotate, "signalbox.maintenance.key_rotation:rotate_key", *STORE)
    copy = "Copy the data directory's SQLite database into the empty PostgreSQL one at --database-url."
    add_command(app, "copy-database", copy, "signalbox.maintenance.database_copy:copy_database", *STORE)
    archive = _argument("file", Path, "The archive, a .tar.gz.")
    backup = "Write the whole installation to one archive. The server may be running."
    add_command(app, "backup", backup, "signalbox.maintenance.backups:back_up", *STORE, argument=archive)
    restore = "Restore such an archive into a new data directory, and an empty database if you name one."
    add_command(app, "restore", restore, "signalbox.maintenance.backups:restore", *STORE, argument=archive)
    resume = "Resume the schedules and webhooks that `restore` paused. The server may be running."
    add_command(app, "resume-triggers", resume, "signalbox.maintenance.resuming:resume_triggers", *STORE)
    user = _argument("username", str, "Whose password.").replace(default="admin")
    reset = "Give a user a new password, and print it. Run it where the server's settings are."
    add_command(
        app, "reset-password", reset, "signalbox.maintenance.password_reset:reset_password", *STORE, argument=user
    )


def add_command(
    app: typer.Typer, name: str, text: str, main: str, *options: str, argument: Parameter | None = None
) -> None:
    """A command whose options are settings. `main` names a coroutine that takes them, and is imported on use."""

    def command(**given: Any) -> None:
        own = {argument.name: given.pop(argument.name)} if argument else {}
        _run_with_settings(partial(resolve_name(main), **own), given)

    chosen = [
        Parameter(option, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for option, annotation in (_DIALLING | _OPTIONS).items()
        if option in options
    ]
    command.__signature__ = Signature([argument, *chosen] if argument else chosen)  # type: ignore[attr-defined]
    epilog = "Each option is also SIGNALBOX_<NAME> in the environment."
    app.command(name, help=text, epilog=epilog, rich_help_panel="Server")(command)


def _run_with_settings(main: Callable[["Settings"], Coroutine[Any, Any, None]], given: dict[str, Any]) -> None:
    """Options that were given go over the environment."""
    import uvloop
    from pydantic import ValidationError

    from signalbox.monitoring.logs import configure_logging
    from signalbox.settings import Settings
    from temporal_workflows.wire import explain

    try:
        settings = Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as invalid:
        raise Invalid(f"The setting {explain(invalid.errors()[0])}") from None
    configure_logging(settings.log_format, settings.log_level)
    uvloop.run(main(settings))
