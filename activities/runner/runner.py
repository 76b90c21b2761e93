"""Runs jobs, or picks them up where an earlier worker left them, and reports their logs and endings."""

import asyncio
import os
import re
import shutil
import signal
import uuid
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from activities.runner import old_layout
from activities.runner.apps import APPS
from activities.runner.isolation.choice import Wish, choose_policy
from activities.runner.job import AwaitingConfirmation, Job, LogPart, Reporter, Verdict
from activities.runner.process.cgroups import take_over
from activities.runner.process.pool import Supervisors
from activities.runner.session import FILES_GONE, Machine, Session, end_survivors
from activities.runner.ssh import known_hosts, known_hosts_in
from activities.runner.verdicts import judge
from activities.runner.workdir import Workdir, remove

_LOG_POLL_SECONDS = 0.2
_LOG_CHUNK = 1024 * 1024
_TRIAL = "trial-"
_KEY = re.compile(r"[0-9a-f]{32}")


class Runner:
    def __init__(
        self,
        directory: Path,
        env: Mapping[str, str],
        isolation: Wish = "auto",
        hidden: Iterable[Path] = (),
        read_only: Iterable[Path] = (),
        writable: Iterable[Path] = (),
        closed_ports: Iterable[int] = (),
        cgroups: Iterable[Path] = (),
    ) -> None:
        """Tasks are kept out of `hidden` as they are out of `directory`."""
        directory = directory.resolve()
        self.directory, self.env = directory, env
        self._jobs = directory / "jobs"
        directory.mkdir(mode=0o700, exist_ok=True)
        self._jobs.mkdir(mode=0o700, exist_ok=True)
        policy = choose_policy(isolation, directory, env.get("PATH", ""), hidden, read_only, writable)
        self.policy = policy = policy._replace(closed_ports=sorted(closed_ports))
        self.isolation = policy.means
        supervisors = Supervisors(policy, take_over(cgroups))
        self._machine = Machine(directory, env, supervisors, policy, shutil.disk_usage(directory).total)
        old_layout.migrate(self._jobs)
        self.name = _name_of(directory, "runner")
        # Terraform's local state has a name of its own, which goes with it when it is moved or restored.
        self.state_store = _name_of(directory / "terraform", "state")
        for path in self._jobs.glob(f"{_TRIAL}*"):
            remove(path)

    def expect(self, key: str) -> None:
        """Call it before the job counts as received, so that a crash before its launch does not make it lost."""
        # On a full disk, the job itself fails with the cause.
        with suppress(OSError):
            Workdir(self._jobs / key).expect()

    async def run(self, job: Job, reporter: Reporter) -> bool:
        """Returns whether the job has ended. Cancelling detaches: its command goes on, for a later call."""
        workdir = Workdir(self._jobs / job.key)
        work = asyncio.create_task(self._conclude(job, workdir, reporter))
        try:
            last = await _ship_log(workdir, job.log_offset, reporter, work)
        finally:
            work.cancel()
        if (verdict := work.result()) is None:
            await reporter.pause(last)
        else:
            await reporter.finish(verdict, last)
            await asyncio.to_thread(workdir.delete)
        return verdict is not None

    @asynccontextmanager
    async def trial(self, job: Job) -> AsyncIterator[Session]:
        """For commands that are no task. They report nothing, and record host keys only in a copy of the file."""
        job = job.model_copy(update={"key": f"{_TRIAL}{uuid.uuid4().hex}"})
        workdir = Workdir(self._jobs / job.key)
        try:
            async with workdir.locked():
                workdir.make(is_new=True)
                session = Session(job, workdir, replace(self._machine, directory=workdir.path), cast(Reporter, None))
                with suppress(FileNotFoundError):
                    shutil.copy(known_hosts_in(self.directory, job.project_id), known_hosts(session))
                yield session
        finally:
            workdir.delete()

    def close_ports(self, ports: Iterable[int]) -> None:
        """Keep the jobs that start from now on from these ports, in place of the earlier ones."""
        if (policy := self.policy._replace(closed_ports=sorted(ports))) != self.policy:
            self._machine.supervisors.close()
            supervisors = Supervisors(policy, self._machine.supervisors.cgroups)
            self.policy, self._machine = policy, replace(self._machine, supervisors=supervisors, policy=policy)

    def stop(self, key: str, *, force: bool) -> None:
        Workdir(self._jobs / key).request_stop(force=force)

    def job_keys(self) -> set[str]:
        """Of the jobs that have files here."""
        return {key for name in os.listdir(self._jobs) if _KEY.fullmatch(key := name.partition(".")[0])}

    async def discard(self, key: str) -> None:
        """Stop what is left of a job that nobody waits for, and remove it."""
        workdir = Workdir(self._jobs / key)
        workdir.request_stop(force=False)
        async with workdir.locked():
            if entry := workdir.unended():
                await end_survivors(workdir, entry, signal.SIGTERM, Job(key=key).stop_grace_seconds)
        await asyncio.to_thread(workdir.delete)

    def close(self) -> None:
        self._machine.supervisors.close()

    async def _conclude(self, job: Job, workdir: Workdir, reporter: Reporter) -> Verdict | None:
        """None means that the job waits for a confirmation."""
        try:
            if job.received and not workdir.path.is_dir() and workdir.is_busy():
                workdir.request_stop(force=False)
            async with workdir.locked():
                if recorded := workdir.recall("verdict"):
                    await asyncio.to_thread(workdir.scrub)
                    return Verdict(**recorded)
                if not workdir.make(is_new=not job.received):
                    return await _give_up(workdir, job)
                verdict = await judge(session := Session(job, workdir, self._machine, reporter))
                # No secret is left on disk when the task shows as ended. And a task that failed may have filled
                # the disk on which its failure is to be stored.
                if job.secrets() or session.found_secrets or verdict.reason:
                    await _put_away(workdir, verdict)
                return verdict
        except AwaitingConfirmation:
            return None
        except OSError as error:
            if workdir.is_busy():
                raise
            verdict = Verdict(reason="error", message=f"The runner could not keep the task's files: {error}.")
            with suppress(OSError):
                async with workdir.locked():
                    await _put_away(workdir, verdict)
            return verdict


async def _give_up(workdir: Workdir, job: Job) -> Verdict:
    stop_signal = APPS[job.app].stop_signal if job.app in APPS else signal.SIGTERM
    await end_survivors(workdir, workdir.unended(), stop_signal, job.stop_grace_seconds)
    await asyncio.to_thread(workdir.scrub)
    return Verdict(reason="lost", message=FILES_GONE)


async def _put_away(workdir: Workdir, verdict: Verdict) -> None:
    """The verdict is kept first, because once a command has run it cannot be worked out again without the files."""
    try:
        workdir.remember("verdict", **verdict.model_dump())
    except OSError:
        if not workdir.entries:
            await asyncio.to_thread(workdir.scrub)
        raise
    await asyncio.to_thread(workdir.scrub)


def _name_of(folder: Path, kind: str) -> str:
    folder.mkdir(mode=0o700, exist_ok=True)
    for marker in sorted(folder.glob(f"{kind}-*")):
        return marker.name
    (marker := folder / f"{kind}-{uuid.uuid4().hex[:12]}").touch(0o600)
    return marker.name


async def _ship_log(workdir: Workdir, offset: int, reporter: Reporter, work: asyncio.Task[object]) -> LogPart:
    """Report the log while the job works. Its last part is returned, to be committed with the status."""
    while True:
        await asyncio.wait([work], timeout=_LOG_POLL_SECONDS)
        is_whole = work.done()
        while len((part := workdir.read_log(offset, _LOG_CHUNK)).data) == _LOG_CHUNK:
            await reporter.log(part)
            offset += _LOG_CHUNK
        if is_whole:
            return part
        if part.data:
            await reporter.log(part)
            offset += len(part.data)
