"""Finds a job's processes and signals them."""

import os
from collections.abc import Iterable
from contextlib import suppress

import psutil

from activities.runner.process.journal import JOB_KEY_VARIABLE

_GONE = (OSError, psutil.Error)


def signal_once(processes: Iterable[psutil.Process], number: int) -> None:
    """Whole groups are signalled, which also reaches a child forked this instant.

    No process gets the signal twice: a second SIGINT makes Terraform skip its clean-up.
    """
    groups: set[int] = set()
    for process in processes:
        with suppress(*_GONE):
            if process.is_running():
                groups.add(os.getpgid(process.pid))
    for group in groups - {os.getpgrp()}:
        with suppress(*_GONE):
            os.killpg(group, number)


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def survivors(job_key: str, pid: int | None, launched: float) -> list[psutil.Process]:
    """The processes of a command whose supervisor is gone. `pid` counts only if it has not been reused."""
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(*_GONE):
            is_command = process.pid == pid and abs(process.create_time() - launched) < 2
            if is_command or process.environ().get(JOB_KEY_VARIABLE) == job_key:
                found.update((process, *process.children(recursive=True)))
    return [process for process in found if is_alive(process)]


def is_alive(process: psutil.Process) -> bool:
    with suppress(*_GONE):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
