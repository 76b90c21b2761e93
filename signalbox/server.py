"""`signalbox serve`: the API, a worker and a runner in one process, on an embedded Temporal or a given one."""

import asyncio
import os
import resource
import signal
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from pathlib import Path

import uvicorn
from temporalio.client import Client

from activities.engine.worker import running_worker
from activities.links import Links
from activities.loops import cancel_all
from activities.runner.runner import Runner
from activities.tasks.local_runner import LocalRunner
from api.app import create_app
from api.site import Site
from signalbox.embedded_temporal import embedded_temporal
from signalbox.installation import create_first_admin, open_installation
from signalbox.ports import listen
from signalbox.settings import Settings
from signalbox.temporal_client import connect_temporal
from store.database import Database
from store.identity import installation_id

_OPEN_FILES = 16_384


class _HttpServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """`serve` handles them, so that everything else shuts down in order too."""
        yield


async def serve(settings: Settings, on_ready: Callable[[Database], Awaitable[None]] | None = None) -> None:
    """Runs until SIGINT or SIGTERM. Running tasks go on, and the next start picks them up."""
    _raise_open_file_limit()
    links = Links(settings.public_url)
    async with AsyncExitStack() as stack:
        db = await stack.enter_async_context(open_installation(settings))
        listener = stack.enter_context(listen(settings.host, settings.port, "--port"))
        runner = stack.enter_context(closing(Runner(settings.data_dir / "runner", _task_environment(settings))))
        client = await stack.enter_async_context(_temporal(settings))
        # Installations that share a namespace must not take each other's work.
        task_queue = f"signalbox-{await db.write(installation_id)}"
        await stack.enter_async_context(running_worker(db, client, task_queue, links))
        running_tasks = asyncio.create_task(LocalRunner(db, runner, links, settings.max_parallel_tasks).run())
        stack.push_async_callback(cancel_all, [running_tasks])
        _announce(settings, await create_first_admin(db, settings))
        if on_ready:
            await on_ready(db)
        await _serve_http(db, settings, listener, running_tasks)


async def _serve_http(db: Database, settings: Settings, listener: socket.socket, vital: asyncio.Task[None]) -> None:
    stopping = asyncio.Event()
    site = Site(settings.public_url, settings.temporal_ui, settings.temporal_namespace, stopping)
    config = uvicorn.Config(
        create_app(db, site, settings.web_dir),
        log_config=None,
        access_log=False,
        lifespan="off",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    server = _HttpServer(config)

    def shut_down(*_: object) -> None:
        stopping.set()
        server.should_exit = True

    vital.add_done_callback(shut_down)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, shut_down)
    await server.serve([listener])
    if vital.done():
        vital.result()


@asynccontextmanager
async def _temporal(settings: Settings) -> AsyncIterator[Client]:
    if settings.temporal_address:
        yield await connect_temporal(settings.temporal_address, settings.temporal_namespace)
        return
    async with embedded_temporal(
        settings.data_dir / "temporal",
        port=settings.temporal_port,
        ui_port=settings.temporal_ui_port,
        namespace=settings.temporal_namespace,
        binary=settings.temporal_binary,
    ) as address:
        yield await connect_temporal(address, settings.temporal_namespace)


def _task_environment(settings: Settings) -> dict[str, str]:
    """A task inherits nothing else. Programs installed beside Signalbox, such as Ansible, are found too."""
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    forwarded = settings.forward_env.replace(",", " ").split()
    return {"PATH": path, "LANG": "C.UTF-8", **{name: os.environ[name] for name in forwarded if name in os.environ}}


def _raise_open_file_limit() -> None:
    """Each running task takes two descriptors, and each open event stream one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _announce(settings: Settings, new_password: str | None) -> None:
    lines = [f"Signalbox is at {settings.public_url}", f"Its data is in {settings.data_dir}"]
    if settings.temporal_ui:
        lines.append(f"Temporal's Web UI is at {settings.temporal_ui}")
    if new_password:
        lines.append(f"Log in as admin with the password {new_password} (it is shown only this once)")
    print("\n".join(lines), flush=True)
