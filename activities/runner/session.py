"""What an app works with: the job, its directory, and commands that each run at most once.

After a restart the app runs again from the top. A command that has ended is not launched again: it
gives its recorded exit code. So an app must ask for the same commands, by the same names, each time.
"""

import asyncio
import math
import signal
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from activities.runner import files
from activities.runner.isolation.policy import Means, Policy, is_within
from activities.runner.job import Job, JobFailed, Reporter
from activities.runner.process import journal
from activities.runner.process.masking import listed_in
from activities.runner.process.pool import Supervisors
from activities.runner.process.signals import is_alive, signal_once, survivors
from activities.runner.process.supervisor import Command
from activities.runner.workdir import HOME, Workdir
from temporal_workflows import limits
from temporal_workflows.values.json_values import kilobytes

FILES_GONE = "The task is lost: its files on the runner are gone. It is not run again."
_HANDOVER_TRIES = 3
_LOGS_ON_A_DISK = 16


@dataclass(frozen=True)
class Machine:
    """What the jobs of one runner share."""

    directory: Path
    """For what outlives a job, such as git mirrors and Terraform's local state."""
    env: Mapping[str, str]
    """All that a task inherits: `PATH` and the forwarded variables."""
    supervisors: Supervisors
    policy: Policy
    disk_bytes: int


class Session:
    def __init__(self, job: Job, workdir: Workdir, machine: Machine, reporter: Reporter) -> None:
        self.job, self.workdir, self.machine, self.reporter = job, workdir, machine, reporter
        self.home = workdir.path / HOME
        self.outputs_file = workdir.path / "outputs.json"
        self.stop_signal = signal.SIGTERM
        self.stops_children = False
        self.excess_grace_seconds = min(job.stop_grace_seconds, 1)
        self.found_secrets: Path | None = None
        """Set it if the commands can come by secrets of their own, and write each there as a line of JSON."""
        self.env = {**machine.env, "HOME": str(self.home), **job.env, **job.secret_env}
        self.details = dict(job.details)
        self.isolation: Means = "none" if job.unisolated else machine.policy.means
        self._shares = [str(workdir.path)]
        self.home.mkdir(mode=0o700, exist_ok=True)
        self.env["SEMAPHORE_OUTPUTS_FILE"] = str(self.outputs_file)

    def secrets(self) -> list[str]:
        found = self.read(self.found_secrets) if self.found_secrets and self.found_secrets.exists() else b""
        return [*self.job.secrets(), *listed_in(found)]

    def share(self, path: Path) -> Path:
        """Let the next commands use this part of the runner's directory. No task may be able to replace it."""
        if not is_within(str(path), self._shares):
            self._shares.append(str(path))
        return path

    def is_hidden(self, real_path: str) -> bool:
        return self.isolation != "none" and self.machine.policy.hides(real_path, self._shares)

    def read(self, path: Path) -> bytes:
        """For any file that the task or its repository could have made or replaced."""
        with files.open_to_read(path, self._if_isolated(self.is_hidden)) as file:
            return file.read()

    def read_text(self, path: Path) -> str:
        return self.read(path).decode(errors="replace")

    def write_file(self, name: str | Path, content: str | bytes, mode: int = 0o600) -> Path:
        """A file in the job's directory, which is deleted when the task ends."""
        path = self.workdir.path / name
        data = content.encode() if isinstance(content, str) else content
        # No task can put anything else in the place of the job's directory itself.
        is_below = path.parent != self.workdir.path
        files.replace(path, data, mode, self._if_isolated(self._is_unwritable) if is_below else None)
        return path

    def _is_unwritable(self, real_path: str) -> bool:
        is_own = is_within(real_path, self._shares)
        return not is_own and (self.is_hidden(real_path) or self.machine.policy.is_read_only(real_path))

    def _if_isolated(self, refuses: files.Refuses) -> files.Refuses | None:
        return None if self.isolation == "none" else refuses

    def write_pasted(self, name: str, text: str) -> Path:
        """Text from Windows has CRLF and a byte-order mark, which programs take for part of a command or a name."""
        return self.write_file(name, text.removeprefix("\ufeff").replace("\r\n", "\n"))

    def recall(self, name: str) -> dict[str, Any]:
        """What `remember` stored under this name, in this worker or an earlier one."""
        return self.workdir.recall(name)

    def remember(self, name: str, **facts: Any) -> None:
        self.workdir.remember(name, **facts)

    async def run(
        self,
        name: str,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        install_hint: str,
        env: Mapping[str, str] | None = None,
        banner: str = "",
        stdout_file: Path | None = None,
        private: Path | None = None,
        success: Sequence[int] | None = (0,),
        fetches: bool = False,
    ) -> int:
        """Run a command with its output in the log, and return its exit code.

        An exit code outside `success` fails the job. `env` replaces the session's, and `banner` is a line
        for the log. With `stdout_file`, only the standard error is logged. `private` is as in `Command`.
        A command that `fetches` with git fails when that stalls.
        """
        entry, tries = self.recall(name), 0
        while not entry:
            if self.job.refusal:
                raise JobFailed(self.job.refusal)
            if (tries := tries + 1) > _HANDOVER_TRIES:
                raise JobFailed("The task could not be started: no supervisor process could be made.")
            command = self._command(name, argv, cwd, self.env if env is None else env, banner, stdout_file, private)
            if fetches:
                command = command._replace(git_stall_seconds=limits.GIT_STALL_SECONDS)
            _check_sizes(command)
            await self.machine.supervisors.run(command, self.workdir.journal)
            self.workdir.read_journal()
            if not (entry := self.recall(name)):
                self.machine.supervisors.discard_idle()
        if not entry.get("ended"):
            await end_survivors(self.workdir, entry, self.stop_signal, self.job.stop_grace_seconds)
            raise JobFailed("The task is lost: its process ended without a result. It is not run again.", "lost")
        if not self.workdir.path.is_dir():
            raise JobFailed(FILES_GONE, "lost")
        if entry.get("missing") == str(argv[0]):
            raise not_installed(str(argv[0]), install_hint)
        return _exit_code(Path(argv[0]).name, entry, success)

    def _command(
        self,
        name: str,
        argv: Sequence[str | Path],
        cwd: Path,
        env: Mapping[str, str],
        banner: str,
        stdout_file: Path | None,
        private: Path | None,
    ) -> Command:
        return Command(
            name=name,
            directory=str(self.workdir.path),
            argv=[str(argument) for argument in argv],
            cwd=str(cwd),
            env={**env, "PWD": str(cwd), journal.JOB_KEY_VARIABLE: self.job.key},
            banner=self._rounding_notice() + (banner and f"{banner}\n"),
            stdout_file=str(stdout_file) if stdout_file else None,
            masks=self.job.secrets(),
            found_secrets=str(self.found_secrets) if self.found_secrets else None,
            log_limit=min(limits.LOG_BYTES, self.machine.disk_bytes // _LOGS_ON_A_DISK),
            deadline=self.job.deadline,
            stop_signal=self.stop_signal,
            stops_children=self.stops_children,
            grace_seconds=self.job.stop_grace_seconds,
            shares=None if self.isolation == "none" else self._shares,
            private=str(private) if private else None,
            max_memory_mb=self.job.max_memory_mb,
            max_cpus=self.job.max_cpus,
            max_disk_mb=self.job.max_disk_mb,
            excess_grace_seconds=self.excess_grace_seconds,
        )

    def _rounding_notice(self) -> str:
        """For the first line of the log. Without a cgroup, a task can only be held to whole processors."""
        cap = self.job.max_cpus
        if not cap or cap.is_integer() or "cpu" in self.machine.supervisors.cgroups:
            return ""
        is_first = not any("started" in entry for entry in self.workdir.entries.values())
        notice = (
            f"This runner has no cgroup for tasks, so the cap of {cap} processors is rounded up to {math.ceil(cap)}."
        )
        return f"{notice}\n" if is_first else ""


async def end_survivors(workdir: Workdir, entry: Mapping[str, Any], stop_signal: int, grace_seconds: int) -> None:
    """`lost` fires the failure edges, and a rollback must not race what is left of the task."""
    kill_at = time.monotonic() + grace_seconds
    search = workdir.path.name, entry.get("pid"), entry.get("created")
    processes = await asyncio.to_thread(survivors, *search)
    leader = [each for each in processes if entry.get("stops_children") and each.pid == entry["pid"]]
    signal_once(leader or processes, stop_signal)
    while processes:
        await asyncio.sleep(0.1)
        processes = [*filter(is_alive, processes)] or await asyncio.to_thread(survivors, *search)
        if time.monotonic() >= kill_at or workdir.is_requested(journal.KILL):
            signal_once(processes, signal.SIGKILL)


def _check_sizes(command: Command) -> None:
    for text in (*command.argv, *map("=".join, command.env.items())):
        name, _, value = text.partition("=")
        # A character is at most four bytes.
        if (
            len(text) * 4 > limits.ARGUMENT_BYTES
            and max(len(name.encode()), len(value.encode())) > limits.ARGUMENT_BYTES
        ):
            limit = kilobytes(limits.ARGUMENT_BYTES)
            raise JobFailed(f'"{name[:60]}" is larger than the limit of {limit} for one argument or variable.')


def _exit_code(program: str, entry: Mapping[str, Any], success: Sequence[int] | None) -> int:
    if "error" in entry:
        raise JobFailed(f"The task could not be started: {entry['error']}.")
    code: int | None = entry["code"]
    check_excess(entry)
    if entry["cut"] == "timeout":
        raise JobFailed("The task ran past its timeout, and was ended.", "timeout", code)
    if entry["cut"] == "stalled":
        raise JobFailed(f"The git remote does not answer: nothing came for {limits.GIT_STALL_SECONDS} seconds.")
    if entry["cut"] or code is None:
        raise JobFailed("The task was stopped.", "failed", code)
    if success is not None and code not in success:
        raise failure_of(program, code)
    return code


def check_excess(entry: Mapping[str, Any]) -> None:
    if excess := entry.get("excess"):
        raise JobFailed(excess, "error", entry["code"])


def not_installed(program: str, install_hint: str) -> JobFailed:
    return JobFailed(f'"{program}" is not installed on the runner, or not on its PATH. {install_hint}')


def failure_of(program: str, code: int) -> JobFailed:
    how = f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"
    return JobFailed(f"The task failed: {program} {how}.", "failed", code)
