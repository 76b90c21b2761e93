"""Edits, pushes, role changes, reruns and direct starts in a seeded order. Each launch is checked from outside."""

import json
import random
from dataclasses import dataclass

import pytest

from tests.nodes.authoring import resave
from tests.nodes.trees import Step, flattened, lines, save, step, try_
from tests.support.client import Run, Task
from tests.support.git import Repository, script_template
from tests.support.waiting import eventually

_MOVES = 45
_SCRIPT = 'echo "$SEMAPHORE_TASK_ID ${SEMAPHORE_WORKFLOW_RUN_ID:-0} $(git rev-parse HEAD) $TARGET" >> %s'


@dataclass
class Started:
    run: Run
    needs_approval: bool
    """Whoever started it could not have started a run without one at that moment."""
    shown: tuple | None = None
    """The commit and the target on the card, when it opened."""
    is_approved: bool = False


class Team:
    def __init__(self, project, member, approver, directory, seed):
        self.project, self.member, self.approver, self.random = project, member, approver, random.Random(seed)
        self.witness = directory / "launches"
        self.repository = Repository(directory / "repository", {"run.sh": _SCRIPT % self.witness})
        self.group = project.post("/environment", {"name": "site", "env": '{"TARGET": "first"}'})["id"]
        self.template = script_template(project, self.repository.url, environment_ids=[self.group])
        self.workflow, self.is_gated = save(project, Step("deploy", {"template_id": self.template})), False
        self.is_manager, self.runs, self.direct_starts = False, {}, set()

    def play(self):
        moves = [self.edit, self.push, self.retarget, self.swap_secret, self.change_role, self.start_directly]
        moves += [self.start, self.decide, self.rerun] * 2
        for _ in range(_MOVES):
            self.random.choice(moves)()
        while self.decide():
            pass

    def edit(self):
        gate, deploy = (
            step("gate", "approval", approvers=[self.approver.name]),
            Step("deploy", {"template_id": self.template}),
        )
        steps = self.random.choice([[deploy], [gate, deploy], [try_()(body=[gate]), deploy]])
        assert resave(self.project, self.workflow, *flattened(*steps)).is_success
        self.is_gated = len(steps) > 1

    def push(self):
        self.repository.commit({})

    def retarget(self):
        self._edit_group(env=json.dumps({"TARGET": f"plain-{self.random.randrange(10**6)}"}))

    def swap_secret(self):
        stored = self.project.get(f"/environment/{self.group}").get("secrets")
        new = {"name": "TARGET", "type": "env", "secret": "from-the-secret", "operation": "create"}
        self._edit_group(secrets=[{"id": stored[0]["id"], "operation": "delete"} if stored else new])

    def _edit_group(self, **fields):
        self.project.put(f"/environment/{self.group}", {"id": self.group, "project_id": self.project.id, **fields})

    def change_role(self):
        self.is_manager = self.random.random() < 0.3
        self.member.becomes(self.project, "manager" if self.is_manager else "task_runner")

    def start_directly(self):
        answer = self.member.sees(self.project).request("POST", "/tasks", {"template_id": self.template})
        assert answer.status_code == (403 if self.is_gated and not self.is_manager else 201)
        if answer.is_success:
            self.direct_starts.add(Task(self.project, answer.json()["id"]).ends()["id"])

    def start(self):
        self._follow(self.member.sees(self.project).request("POST", f"/workflows/{self.workflow}/runs"), self.is_gated)

    def rerun(self):
        if ended := [each.run for each in self.runs.values() if each.run.get()["run"].get("end")]:
            body = {"mode": self.random.choice(["all", "failed"]), "latest": self.random.random() < 0.4}
            answer = self.member.on(self.random.choice(ended)).request("POST", "/rerun", body)
            self._follow(answer, self.is_gated and (body["latest"] or not self.is_manager))

    def _follow(self, answer, needs_approval):
        """Until it asks or ends, so that the same seed gives the same story."""
        assert answer.status_code < 500, answer.text
        if answer.is_success:
            run = Run(self.project, answer.json())
            started = self.runs[run.id] = Started(run, needs_approval)
            if eventually(lambda: (status := run.get()["run"]["status"]) != "running" and status) == "approval":
                started.shown = fixed(run)

    def decide(self):
        if not (waiting := [each for each in self.runs.values() if each.run.get()["run"]["status"] == "approval"]):
            return False
        chosen = self.random.choice(waiting)
        chosen.is_approved = self.random.random() < 0.7
        self.approver.on(chosen.run).decide("gate", "approved" if chosen.is_approved else "rejected")
        return chosen.run.ends()


def fixed(run):
    manifest = run.get("/manifest")
    (repository,), (group,) = manifest["repositories"], manifest["variable_groups"]
    return repository["commit"], "from-the-secret" if group["secrets"] else group["env"]["TARGET"]


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 5, 6])
def test_every_launch_had_its_approvals_and_matched_its_manifest(project, runner, approver, tmp_path, seed):
    team = Team(project, runner, approver, tmp_path, seed)
    team.play()
    launches = [line.split() for line in lines(team.witness)]
    assert len({task for task, *_ in launches}) == len(launches) > 0
    for task, run_id, commit, target in launches:
        if run_id == "0":
            assert int(task) in team.direct_starts
            continue
        started = team.runs[int(run_id)]
        assert started.is_approved or not (started.needs_approval or started.shown)
        assert (commit, target) == fixed(started.run) == (started.shown or (commit, target))
