"""One run of the suite: starts the runs between the faults, lets all settle, and checks."""

import fcntl
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from tests.faults import checks
from tests.faults.deployment import WEIGHTS, deployed, plan_faults
from tests.faults.shapes import plan_cases
from tests.faults.user import User, Violation
from tests.faults.witness import Witness
from tests.support.waiting import eventually

_SETTLE_SECONDS = 180
_HELD_THROUGH_FAULTS = len(WEIGHTS)


class Suite:
    def __init__(self, directory, seed, kills, runs, patch=None):
        self._directory, self._runs, self._patch = directory.resolve(), runs, patch
        self._chance, self._given_up = random.Random(seed), threading.Event()
        self._faults = plan_faults(self._chance, kills)
        self._lives, self._mending, self._gates = {}, {}, {}
        self.witness, self.findings = Witness(self._directory), checks.Findings()
        self.users, self.struck, self.in_flight = [], Counter(), []

    def run(self):
        with deployed(self._directory, self._patch) as deployment, ThreadPoolExecutor(self._runs + 10) as threads:
            try:
                self._plan_users(deployment)
                self._strike_all(deployment, threads)
                wait(self._lives.values(), _SETTLE_SECONDS)
            finally:
                self._given_up.set()
                self._release(len(self._faults) + _HELD_THROUGH_FAULTS)
            self._check(deployment)
        return self

    def _plan_users(self, deployment):
        project, urls = deployment.project, [api.url for api in deployment.apis]
        self.witness.disks = deployment.disks
        remote = self.witness.template(project, runner_tag=deployment.runner_tag)
        templates = {"worker": self.witness.template(project), "runner": remote}
        cases = plan_cases(self._chance, self._runs, project, templates)
        self.users = [User(case, urls, self.witness, self._given_up, deployment.runner_cut_off) for case in cases]

    def _strike_all(self, deployment, threads):
        """Outages overlap, but a process is struck only while it serves."""
        self._begin(self.users[0], 0, threads)
        eventually(lambda: len(self.witness.launches()) == 3)
        for number, fault in enumerate(self._faults):
            for user in self.users[len(self._lives) : (number + 1) * len(self.users) // len(self._faults)]:
                self._begin(user, number, threads)
            time.sleep(fault.pause)
            if fault.process in self._mending:
                self._mending[fault.process].result()
            if not self._has_died(deployment, fault.victim):
                deployment.strike(fault)
                self.struck[fault.victim] += 1
                self.in_flight.append(sum(not life.done() for life in self._lives.values()))
            self._mending[fault.process] = threads.submit(_mend, deployment, fault)
            self._release(number)
        for mending in self._mending.values():
            mending.result()
        self._release(len(self._faults) + _HELD_THROUGH_FAULTS)

    def _begin(self, user, fault_number, threads):
        if user.case.is_gated:
            gate = (self.witness.directory / f"gate-{user.case.name}").open("w")
            fcntl.flock(gate, fcntl.LOCK_EX)
            self._gates[gate] = fault_number + _HELD_THROUGH_FAULTS
        self._lives[user] = threads.submit(user.see_through)

    def _release(self, fault_number):
        for gate, due in self._gates.items():
            if due <= fault_number:
                gate.close()

    def _has_died(self, deployment, victim):
        if has_died := deployment.has_died(victim):
            self.findings.add(checks.ALIVE, f"{victim} exited")
        return has_died

    def _check(self, deployment):
        for victim in WEIGHTS:
            self._has_died(deployment, victim)
        for user, life in self._lives.items():
            try:
                life.result()
            except Violation as violation:
                self.findings.add(checks.ENDED, f"{user.case.name}: {violation}")
            checks.check_run(self.findings, user, self.witness)
        checks.check_locks(self.findings, [user.case for user in self.users], self.witness, deployment.project)
        # A runner that was unreachable at a Stop hears of it now.
        with suppress(AssertionError):
            eventually(lambda: not self.witness.processes(), timeout=20)
        if left := self.witness.processes():
            self.findings.add(checks.STOPPED, f"the processes {left} are still alive")


def _mend(deployment, fault):
    time.sleep(fault.outage)
    deployment.mend(fault.victim)
