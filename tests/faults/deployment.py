"""PostgreSQL, Temporal, two APIs, two workers and a runner, and the ways in which each is struck."""

import threading
import time
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from tests.faults.disk import Disk
from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.runner import Proxy, RemoteRunner, register
from tests.support.server import Server

CUT, WIPE = "runner's link", "temporal's data"
DISK_MB = 120
# How often each is struck, after the first round has struck each once.
WEIGHTS = {"api 1": 2, "api 2": 2, "worker 1": 2, "worker 2": 2, "runner": 3, "temporal": 2, "postgresql": 2, CUT: 2}
WEIGHTS[WIPE] = 1
# Longer than a heartbeat's timeout, and than a runner may stay silent.
_LONG_OUTAGE_SECONDS = 12
_COMEBACK_SECONDS = 120


class Fault(NamedTuple):
    victim: str
    pause: float
    """Since the fault before."""
    outage: float
    whole_group: bool

    @property
    def process(self):
        return "temporal" if self.victim == WIPE else self.victim


def plan_faults(chance, kills):
    """Cuts come on top of the kills."""
    faults, first_round = [], chance.sample(list(WEIGHTS), len(WEIGHTS))
    while first_round or sum(fault.victim != CUT for fault in faults) < kills:
        is_long = not first_round and chance.random() < 0.04
        victim = first_round.pop() if first_round else chance.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        outage = _LONG_OUTAGE_SECONDS if is_long else chance.uniform(0, 5 if victim == CUT else 1.5)
        faults.append(Fault(victim, chance.uniform(0, 2), outage, chance.random() < 0.5))
    return faults


class Deployment:
    def __init__(self, directory, closed_later, patch):
        """`patch` is Python that the workers and the runner run first."""
        (directory / "postgresql").mkdir()
        postgres = closed_later(Postgres(directory / "postgresql")).start()
        cluster = closed_later(Cluster(directory, postgres.new_database()))
        self.disks = [closed_later(Disk(worker, DISK_MB, patch)) for worker in cluster.workers]
        self.apis = cluster.start().apis
        self.project = self.apis[0].admin.new_project()
        registration = register(self.apis[0].admin, self.project)
        (self.runner_tag,) = registration["tags"]
        self._proxy = closed_later(Proxy(*(api.url for api in self.apis)))
        self._cuts, self._counting = 0, threading.Lock()
        runner = closed_later(RemoteRunner(directory / "runner", self._proxy.url, registration["token"]))
        self.disks.append(closed_later(Disk(runner, DISK_MB, patch)))
        self._processes = {
            **{f"api {number}": api for number, api in enumerate(self.apis, 1)},
            **{f"worker {number}": worker for number, worker in enumerate(cluster.workers, 1)},
            "runner": runner.start(),
            "temporal": cluster.temporal,
            WIPE: cluster.temporal,
            "postgresql": postgres,
        }

    def has_died(self, victim):
        return victim != CUT and self._processes[victim].process.poll() is not None

    def strike(self, fault):
        if fault.victim == CUT:
            self._count_cuts(1)
        elif isinstance(process := self._processes[fault.victim], Server):
            process.kill(group=fault.whole_group)
        else:
            process.kill()
        if fault.victim == WIPE:
            for file in process.directory.glob("temporal.db*"):
                file.unlink()

    @contextmanager
    def runner_cut_off(self):
        self._count_cuts(1)
        try:
            yield
        finally:
            self._count_cuts(-1)

    def _count_cuts(self, change):
        """Cuts overlap, and the link is back once all are over."""
        with self._counting:
            self._cuts += change
            (self._proxy.cut if self._cuts else self._proxy.mend)()

    def mend(self, victim):
        """Returns once it serves. As under systemd, one that exits for want of another is started again."""
        if victim == CUT:
            return self._count_cuts(-1)
        deadline = time.monotonic() + _COMEBACK_SECONDS
        while True:
            try:
                return self._processes[victim].start()
            except AssertionError:
                if not self.has_died(victim) or time.monotonic() > deadline:
                    raise
                time.sleep(1.5)


@contextmanager
def deployed(directory, patch=None):
    with ExitStack() as stack:
        yield Deployment(directory, lambda thing: stack.enter_context(closing(thing)), patch)
