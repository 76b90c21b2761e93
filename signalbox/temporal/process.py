"""One life of Temporal's dev server: its command line, its start and its end."""

import asyncio
import ctypes
import json
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, STDOUT, Process
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.service import ConnectConfig, RPCError, ServiceClient

from signalbox.serving.ports import listen
from signalbox.temporal.files import DATABASE, TemporalFiles
from signalbox.temporal.ports import LOOPBACK, PortAssigner, listening_ports
from temporal_workflows.engine.console import SEARCH_ATTRIBUTES
from temporal_workflows.errors import Unavailable

START_SECONDS = 60
POLL_SECONDS = 0.02
PR_SET_PDEATHSIG = 1

SQLITE_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL")
DYNAMIC_CONFIG = {
    # By default each step of a run waits for a queue that is read 20 times a second.
    "history.transferProcessorMaxPollRPS": 1000,
    "system.enableActivityEagerExecution": True,
    # Partitions spread a task queue over hosts. On one host they only make tasks wait for a poller.
    "matching.numTaskqueueReadPartitions": 1,
    "matching.numTaskqueueWritePartitions": 1,
    # These limits shield a shared cluster from one tenant. Here they would only turn a burst into retries.
    "frontend.rps": 20_000,
    "frontend.namespaceRPS": 20_000,
    "history.rps": 20_000,
    "matching.rps": 20_000,
    # A signal costs up to five events, so the default of 10,000 lets a flood fill a run's history. This many leave
    # most of it, and are more than a run's own wake-ups can be.
    "history.maximumSignalsPerExecution": 3000,
    # The check reports usage to Temporal's makers, and feeds the Web UI's upgrade notice.
    "frontend.enableServerVersionCheck": False,
}


@dataclass(frozen=True)
class DevServer:
    binary: Path
    files: TemporalFiles
    port: int
    ui_port: int
    namespace: str

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.port}"

    async def start(self, meanwhile: Callable[[], object] | None = None) -> Process:
        """Return a server that answers for the namespace, or raise `Unavailable` and leave none."""
        try:
            await _end_leftover(self.files)
            self._check_ports()
            self.files.prepare()
            return await self._launch(meanwhile)
        except TimeoutError as error:
            raise Unavailable(
                f"Temporal did not start within {START_SECONDS} seconds; see {self.files.log}."
            ) from error
        except OSError as error:
            raise Unavailable(f"Could not start Temporal from {self.binary} ({error}).") from error

    def _check_ports(self) -> None:
        if 0 in (self.port, self.ui_port):
            raise Unavailable("Temporal needs fixed ports: --temporal-port and --temporal-ui-port cannot be 0.")
        with listen(LOOPBACK, self.port, "--temporal-port"):
            listen(LOOPBACK, self.ui_port, "--temporal-ui-port").close()

    async def _launch(self, meanwhile: Callable[[], object] | None) -> Process:
        process = await self._spawn()
        try:
            self.files.record_pid(process.pid)
            if meanwhile:
                meanwhile()
            async with asyncio.timeout(START_SECONDS):
                await self._wait_until_ready(process)
                await self._add_search_attributes()
            self.files.mark_served()
        except BaseException:
            await stop(process)
            raise
        return process

    async def _spawn(self) -> Process:
        # The parent-death signal comes when the forking *thread* ends. This forks on the event loop's
        # thread, which lasts; a pool's thread would not.
        with self.files.log.open("ab") as log, PortAssigner() as ports:
            return await asyncio.create_subprocess_exec(
                self.binary,
                *self._arguments(),
                cwd=self.files.directory,
                # None of the user's TEMPORAL_* variables, proxies or files under their home reach it.
                # Without USER it does not start under an id that has no account, as in many containers.
                env={"HOME": str(self.files.directory), "PATH": os.environ.get("PATH", os.defpath), "USER": "temporal"},
                stdin=DEVNULL,
                stdout=log,
                stderr=STDOUT,
                start_new_session=True,  # Ctrl-C must not reach it while the worker still needs it.
                preexec_fn=_child_setup(ports),
            )

    def _arguments(self) -> list[str]:
        return [
            "server",
            "start-dev",
            f"--ip={LOOPBACK}",
            f"--port={self.port}",
            f"--ui-ip={LOOPBACK}",
            f"--ui-port={self.ui_port}",
            f"--namespace={self.namespace}",
            # Relative, because Temporal puts the name into a URI without quoting it.
            f"--db-filename={DATABASE}",
            "--log-level=error",
            *(f"--search-attribute={key.name}=Keyword" for key in SEARCH_ATTRIBUTES),
            *(f"--sqlite-pragma={pragma}" for pragma in SQLITE_PRAGMAS),
            *(f"--dynamic-config-value={key}={json.dumps(value)}" for key, value in DYNAMIC_CONFIG.items()),
        ]

    async def _wait_until_ready(self, process: Process) -> None:
        # An answer counts only once this very process holds the ports: another may have taken them first.
        while not ({self.port, self.ui_port} <= listening_ports(process.pid) and await self._answers()):
            if process.returncode is not None:
                self._check_ports()
                cause = f"the disk of {self.files.directory} is full" if self.files.is_full else f"see {self.files.log}"
                raise Unavailable(f"Temporal exited with status {process.returncode} as it started; {cause}.")
            await asyncio.sleep(POLL_SECONDS)

    async def _add_search_attributes(self) -> None:
        """The command line registers them only in a new database. Runs do without them if this fails."""
        keywords = {key.name: IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD for key in SEARCH_ATTRIBUTES}
        request = AddSearchAttributesRequest(namespace=self.namespace, search_attributes=keywords)
        with suppress(RuntimeError, RPCError):
            client = await ServiceClient.connect(ConnectConfig(self.address))
            await client.operator_service.add_search_attributes(request)

    async def _answers(self) -> bool:
        try:
            async with asyncio.timeout(2):
                client = await ServiceClient.connect(ConnectConfig(self.address))
                request = DescribeNamespaceRequest(namespace=self.namespace)
                await client.workflow_service.describe_namespace(request)
        except (RuntimeError, RPCError, TimeoutError):
            return False
        return True


async def stop(process: Process) -> None:
    """Kill the server. All it has acknowledged is on disk, and its own shutdown takes seconds."""
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()


def _child_setup(ports: PortAssigner) -> Callable[[], None]:
    """What the child does before exec. The lookup comes first, as a forked child must take no locks."""
    parent = os.getpid()
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None

    def setup() -> None:
        os.umask(0o077)
        if prctl:
            prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:  # The parent died before the signal was armed.
            os._exit(1)
        ports.attach()

    return setup


async def _end_leftover(files: TemporalFiles) -> None:
    """End the server of an earlier Signalbox that crashed, if the recorded pid is still that server."""
    pid = files.recorded_pid()
    if pid is None:
        return
    with suppress(psutil.Error, FileNotFoundError):
        process = psutil.Process(pid)
        if f"--db-filename={DATABASE}" in process.cmdline() and files.directory.samefile(process.cwd()):
            process.kill()
            async with asyncio.timeout(START_SECONDS):
                # Its ports close with its last thread, and nobody may be there to reap it.
                while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                    await asyncio.sleep(POLL_SECONDS)
