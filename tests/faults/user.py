"""Takes one run through its life over REST. What was acknowledged is never sent again, so a loss shows."""

import time
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from itertools import cycle

import httpx

_RETRY_SECONDS = 0.5
# Longer than the server takes to give up a task that was stopped by force.
_CUT_OFF_SECONDS = 10


class Violation(Exception):
    pass


class User:
    def __init__(self, case, urls, witness, given_up, runner_cut_off):
        self._runner_cut_off = runner_cut_off
        self.case, self._urls, self._witness, self._given_up = case, cycle(urls), witness, given_up
        self._runs = f"/workflows/{case.workflow}/runs"
        self.acknowledged, self.run, self.path = [], None, None
        self.survivors = self.launched_by_the_end = None

    def see_through(self):
        case = self.case
        self.run = self._schedule() if case.is_scheduled else self._start()
        self.path = f"{self._runs}/{self.run['id']}"
        if case.wiped:
            self._until(f"{case.wiped} to start", lambda: case.wiped <= {*self._witness.launches()})
            self._witness.wipe(self.run["id"])
        if case.decision:
            self._decide()
        if case.stop:
            self._stop()
        self._until("the run's end", lambda: self.get(self.path, wait=5)["run"].get("end"))
        self.survivors = self._witness.processes(self.run["id"])
        self.launched_by_the_end = self._witness.launches(case.name)

    def get(self, path, **params):
        return self._insist("GET", path, params=params).json()

    def _start(self):
        run = self._insist("POST", self._runs, headers={"Idempotency-Key": self.case.name}).json()
        self.acknowledged.append("start")
        return run

    def _schedule(self):
        def is_made():
            if any(each["name"] == self.case.name for each in self.get("/schedules")):
                return True
            run_at = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
            schedule = {"name": self.case.name, "workflow_id": self.case.workflow, "run_at": run_at}
            return self._is_acknowledged("schedule", "/schedules", schedule, too_late="in the past")

        self._until("its schedule to be saved", is_made)
        return self._until("its schedule to fire", lambda: self.get(self._runs))[0]

    def _decide(self):
        def is_decided():
            (approval,) = self.get(f"{self.path}/approvals")
            path, vote = f"{self.path}/approvals/{approval['workflow_node_id']}", {"status": self.case.decision}
            return approval["status"] != "pending" or self._is_acknowledged("decision", path, vote, too_late="already")

        self._until("its approval to open", lambda: self.get(f"{self.path}/approvals"))
        time.sleep(self.case.hesitation)
        self._until("its decision to be taken", is_decided)

    def _stop(self):
        if awaited := self.case.awaited:
            self._until(f"{awaited} to start", lambda: awaited in self._witness.launches())
        time.sleep(self.case.hesitation)
        with self._runner_cut_off() if self.case.is_cut_off else nullcontext():
            self._insist("POST", f"{self.path}/stop", json=self.case.stop)
            self.acknowledged.append("stop")
            time.sleep(_CUT_OFF_SECONDS if self.case.is_cut_off else 0)

    def _is_acknowledged(self, what, path, body, too_late):
        """For a request that is not safe to repeat blindly."""
        response = self._try("POST", path, json=body)
        if response is None or (response.status_code == 400 and too_late in response.text):
            return False
        _check(response)
        self.acknowledged.append(what)
        return True

    def _insist(self, method, path, **options):
        return _check(self._until(f"an answer to {method} {path}", lambda: self._try(method, path, **options)))

    def _try(self, method, path, **options):
        """None if it may or may not have been done."""
        project = self.case.project
        try:
            response = project.http.request(method, f"{next(self._urls)}/api{project.prefix}{path}", **options)
        except httpx.TransportError:
            return None
        return None if response.status_code == 503 else response

    def _until(self, what, check):
        while not (found := check()):
            if self._given_up.wait(_RETRY_SECONDS):
                raise Violation(f"it still waits for {what}")
        return found


def _check(response):
    if not response.is_success:
        request = response.request
        raise Violation(f"{request.method} {request.url.path} got {response.status_code}: {response.text}")
    return response
