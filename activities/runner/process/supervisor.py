"""Runs one command to its end, whatever becomes of the worker: its log, its timeout, Stop and its exit code."""

import math
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

from activities.runner.isolation.policy import Sandbox
from activities.runner.process import journal
from activities.runner.process.caps import Caps, expendable
from activities.runner.process.cgroups import Parents
from activities.runner.process.disk import DiskWatch
from activities.runner.process.output import LogWriter
from activities.runner.process.progress import GitWatch
from activities.runner.process.signals import creation_time, descendants, signal_once

_STOP_CHECK_SECONDS = 0.1
# More than a pipe holds, so the command's own output is whole, and a background writer cannot hold us.
_DRAIN_BYTES = 1024 * 1024


class Command(NamedTuple):
    name: str
    """Unique within the job."""
    directory: str
    argv: list[str]
    cwd: str
    env: dict[str, str]
    banner: str
    stdout_file: str | None
    masks: list[str]
    found_secrets: str | None
    """A file of the job's directory, to which the command adds further masks."""
    log_limit: int
    deadline: float | None
    stop_signal: int
    grace_seconds: int
    shares: list[str] | None
    """The parts of the runner's directory that it may use. None runs it without isolation."""
    private: str | None
    """An empty folder elsewhere, in which no other task may see what it puts."""
    max_memory_mb: int | None
    max_cpus: float | None
    max_disk_mb: int | None
    excess_grace_seconds: int
    """Its grace if it is ended for passing a cap or for filling the disk."""
    git_stall_seconds: float | None = None
    """It is stopped once a git that it runs has made no progress for this long."""
    stops_children: bool = False
    """It ends its own children in order, so only its process group is signalled. What it leaves is killed."""


class Supervision:
    """The calling process must be a subreaper, so that no descendant escapes by losing its parent."""

    def __init__(
        self, command: Command, journal_file: int, child_exits: int, sandbox: Sandbox, cgroups: Parents
    ) -> None:
        self._sandbox, self._directory = sandbox, sandbox.real_path(command.directory)
        self._command, self._journal, self._child_exits = command, journal_file, child_exits
        self._interrupted: str | None = None
        self._kill_at = math.inf
        self._exit_code: int | None = None
        self._has_children, self._pid = True, 0
        self._caps = Caps(command.max_memory_mb, command.max_cpus, cgroups)
        self._disk = DiskWatch(self._directory, command.max_disk_mb)
        self._excess: str | None = None
        self._git = GitWatch(command.git_stall_seconds) if command.git_stall_seconds else None

    def run(self) -> int | None:
        """Returns the output pipe if background processes still hold it."""
        command = self._command
        pipe, writing_end = os.pipe()
        os.set_blocking(pipe, False)
        try:
            journal.mark_started(self._journal, self._directory, command.name)
            found = command.found_secrets and self._sandbox.real_path(command.found_secrets)
            log = LogWriter(journal.beside(self._directory, journal.LOG), command.log_limit, command.masks, found)
            try:
                self._launch_and_follow(log, pipe, writing_end)
            finally:
                self._caps.close()
                self._disk.close()
                log.close()
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            missing = error.filename if isinstance(error, FileNotFoundError) else None
            journal.append(self._journal, command.name, ended=True, error=str(error), missing=missing)
            return pipe
        journal.append_when_there_is_room(
            self._journal,
            command.name,
            ended=True,
            code=self._exit_code,
            cut=self._interrupted,
            excess=self._excess,
            log_fault=log.fault,
        )
        if self._has_children:
            return pipe
        os.close(pipe)
        return None

    def _launch_and_follow(self, log: LogWriter, pipe: int, writing_end: int) -> None:
        try:
            # Looked at after the start mark, so a Stop is either seen here or finds a command to signal.
            self._interrupted = self._reason_to_stop()
            if self._interrupted:
                return
            log.write(self._command.banner.encode())
            process = self._launch(writing_end)
        finally:
            os.close(writing_end)
        self._follow(process, log, pipe)
        drained = 0
        while drained < _DRAIN_BYTES and (size := log.copy_from(pipe)):
            drained += size

    def _launch(self, output: int) -> subprocess.Popen[bytes]:
        command = self._command
        confine = self._caps.prepare(self._sandbox.prepare(command.shares or [], command.private))
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW
        stdout = os.open(command.stdout_file, flags, 0o600) if command.stdout_file else output
        try:
            with expendable():
                process = subprocess.Popen(
                    command.argv,
                    cwd=command.cwd,
                    env=command.env,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=output,
                    start_new_session=True,
                    preexec_fn=confine,
                )
        finally:
            if stdout != output:
                os.close(stdout)
        self._pid = process.pid
        facts = {"pid": process.pid, "created": creation_time(process.pid), "stops_children": command.stops_children}
        with suppress(OSError):
            journal.append(self._journal, command.name, **facts)
        return process

    def _follow(self, process: subprocess.Popen[bytes], log: LogWriter, pipe: int) -> None:
        """A command that ends by itself is not held by its background processes. A stopped one is."""
        watched, next_check = [pipe, self._child_exits], time.monotonic() + _STOP_CHECK_SECONDS / 5
        while self._has_children if self._interrupted else self._exit_code is None:
            ready, _, _ = select.select(watched, [], [], max(next_check - time.monotonic(), 0))
            if pipe in ready and log.copy_from(pipe) == 0:
                watched.remove(pipe)
            if self._child_exits in ready:
                os.read(self._child_exits, 4096)
                self._reap(process)
            if time.monotonic() >= next_check or self._exit_code is not None:
                self._stop_if_due()
                next_check = time.monotonic() + _STOP_CHECK_SECONDS

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == process.pid and self._exit_code is None:  # Its id may come round again.
                    self._exit_code = process.returncode = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            self._has_children = False

    def _stop_if_due(self) -> None:
        if self._has_children and not self._interrupted and (reason := self._reason_to_stop()):
            self._interrupt(reason, self._command.grace_seconds)
        # Also during the grace of a Stop, and when it has just ended.
        if (excess := self._disk.excess(self._exit_code) or self._caps.excess()) and not self._excess:
            self._excess = excess
            self._interrupt("excess", self._command.excess_grace_seconds)
        if self._interrupted and self._has_children:
            is_left_over = (self._excess or self._command.stops_children) and self._exit_code is not None
            if is_left_over or time.monotonic() >= self._kill_at or self._requested(journal.KILL):
                signal_once(descendants(), signal.SIGKILL)

    def _interrupt(self, reason: str, grace_seconds: int) -> None:
        self._kill_at = min(self._kill_at, time.monotonic() + grace_seconds)
        if not self._interrupted:
            self._interrupted = reason
            if not self._requested(journal.KILL):
                first = [each for each in descendants() if each.pid == self._pid or not self._command.stops_children]
                signal_once(first, self._command.stop_signal)

    def _reason_to_stop(self) -> str | None:
        if self._requested(journal.STOP):
            return "stopped"
        if self._git and self._git.has_stalled():
            return "stalled"
        return "timeout" if self._command.deadline and time.time() >= self._command.deadline else None

    def _requested(self, what: str) -> bool:
        return os.path.lexists(journal.beside(self._directory, what))
