"""The promises, checked from outside: by the tasks' own files, the process table and REST."""

import json
from collections import Counter
from itertools import groupby

ONCE = "No task started twice"
KEPT = "Nothing acknowledged was lost"
STOPPED = "No process outlived a Stop"
LOCKED = "No lock was held twice"
ENDED = "Every run ended as its shape dictates"
WHOLE = "Every log and output is whole"
ALIVE = "No process died by itself"
PROMISES = ONCE, KEPT, STOPPED, LOCKED, ENDED, WHOLE, ALIVE

# A forced Stop does not wait for ever for a runner that is unreachable, and the task's log then says this.
_UNHEARD = "may run on until the runner hears of that"


class Findings:
    def __init__(self):
        self.violations = {promise: [] for promise in PROMISES}
        self.unheard_stops, self.forced_overlaps = [], []

    def add(self, promise, text):
        self.violations[promise].append(text)

    def all(self):
        return [f"{promise}: {text}" for promise, texts in self.violations.items() for text in texts]


def check_run(findings, user, witness):
    case, launched = user.case, Counter(witness.launches(user.case.name))
    for name in sorted({*launched, *case.launches}):
        least, most = (0, 1) if name in case.optional else (case.launches[name],) * 2
        if not least <= launched[name] <= most:
            promise = ONCE if launched[name] > most > 0 else ENDED
            findings.add(promise, f"{name} started {launched[name]} times, and not {most}")
    runs = user.get(f"/workflows/{case.workflow}/runs")
    if user.run and [run["id"] for run in runs] != [user.run["id"]]:
        findings.add(KEPT, f"{case.name} was started as #{user.run['id']}, and has the runs {runs}")
    elif user.run:
        _check_ending(findings, user, runs[0], launched)


def _check_ending(findings, user, run, launched):
    case = user.case
    if run["status"] != case.status:
        promise = KEPT if "stop" in user.acknowledged else ENDED
        findings.add(promise, f"{case.name} is {run['status']}, and not {case.status}: {run.get('error')}")
    if "decision" in user.acknowledged:
        (approval,) = user.get(f"{user.path}/approvals")
        if (approval["status"], len(approval["decisions"])) != (case.decision, 1):
            findings.add(KEPT, f"{case.name} was {case.decision}, and shows {approval}")
    tasks = [node["task"] for node in user.get(user.path)["nodes"] if "task" in node]
    logs = [case.project.request("GET", f"/tasks/{task['id']}/raw_output").text for task in tasks]
    for task, log in zip(tasks, logs, strict=True):
        if case.cut_short and f"{case.name}.first begins" not in log:
            if case.cut_short not in log:
                findings.add(ENDED, f"task #{task['id']} of {case.name} has the log {log!r}")
        elif task["status"] in ("success", "error"):
            _check_task(findings, case, task, log)
    if case.stop == {"force": True} and any(_UNHEARD in log for log in logs):
        findings.unheard_stops.append(case)
    elif user.survivors:
        findings.add(STOPPED, f"{case.name} ended while its processes {user.survivors} were alive")
    elif user.launched_by_the_end is not None and (late := launched - Counter(user.launched_by_the_end)):
        findings.add(STOPPED, f"{', '.join(late)} started after the run's end")


def _check_task(findings, case, task, log):
    printed = [line for line in log.splitlines() if not line.startswith(("Input ", "The task failed"))]
    name = "".join(printed).partition(" ")[0]
    if not name.startswith(f"{case.name}.") or printed != [f"{name} begins", f"{name} ends"]:
        findings.add(WHOLE, f"task #{task['id']} of {case.name} has the log {log!r}")
    elif task["status"] == "success" and json.loads(task.get("artifacts", "{}")).get("values") != {"name": name}:
        findings.add(WHOLE, f"{name} has the outputs {task.get('artifacts')}")


def check_locks(findings, cases, witness, project):
    holder = {name: case for case in cases for name in case.locked}
    taken_by_force = {case.lock_name for case in findings.unheard_stops if case.locked}
    for name in witness.clashes():
        if holder[name].lock_name in taken_by_force:
            findings.forced_overlaps.append(name)
        else:
            findings.add(LOCKED, f"{name} started while a process of another holder was alive")
    for lock in sorted({case.lock_name for case in cases}):
        inside = [holder[name].name for name in witness.launches() if name in holder and holder[name].lock_name == lock]
        if len(turns := [name for name, _ in groupby(inside)]) > len(set(turns)):
            findings.add(LOCKED, f"the holders of {lock} took turns: {turns}")
    if left := project.get("/locks"):
        findings.add(ENDED, f"locks are still held: {left}")
