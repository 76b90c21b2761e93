"""The shapes of the runs. Each dictates what its user does, which tasks start, and how the run must end."""

from collections import Counter

from tests.durability.probes import APPROVAL, delay
from tests.faults.witness import FILLING, UNTIL_RELEASED, UNTIL_STOPPED, UNTIL_WIPED
from tests.support.client import chain


class Case:
    """One run. All its choices are made before the first fault, so that the seed alone decides them."""

    def __init__(self, shape, number, chance, project, templates):
        self.name, self.chance, self.project, self._templates = f"{shape.__name__}-{number}", chance, project, templates
        self.status, self.launches, self.optional = "success", Counter(), set()
        # Neighbours share a lock. One for all would only make a queue that outlasts the faults.
        self.lock_name, self.locked = f"lock{number // len(SHAPES)}", []
        self.decision = self.stop = self.awaited = None
        self.wiped, self.cut_short = set(), None
        """The tasks whose files are deleted, and the words with which the run's failed tasks must end."""
        self.is_gated = self.is_scheduled = self.is_cut_off = False
        self.hesitation = chance.uniform(0, 2)
        self.workflow = project.workflow(*shape(self))

    def task(self, key, *, launches=1, stay=None, code=0, locked=False, where=None):
        """`launches` is None if a Stop may come first."""
        name = f"{self.name}.{key}"
        if launches is None:
            self.optional.add(name)
        else:
            self.launches[name] = launches
        self.locked += [name] if locked else []
        self.awaited = name if stay == UNTIL_STOPPED else self.awaited
        stay = stay or f"{self.chance.uniform(0, 1.5):.2f}"
        inputs = {"name": name, "stay": stay, "code": str(code), "lock": self.lock_name if locked else "none"}
        template = self._templates[where or self.chance.choice(["worker", "runner"])]
        return {"template_id": template, "config": {"inputs": inputs}}

    def tasks(self, *keys, **how):
        return {key: self.task(key, **how) for key in keys}

    def lock(self):
        return {"kind": "lock", "config": {"name": self.lock_name}}


def _branch(opener, label, key):
    return opener, key, {"branch": label}


def outlasting(case):
    """Its tasks are running through several faults."""
    case.is_gated = True
    held = {where: case.task(where, stay=UNTIL_RELEASED, where=where) for where in ("worker", "runner")}
    edges = [edge for key in held for edge in chain("first", key, "last")]
    return {**case.tasks("first", stay="0"), **held, **case.tasks("last")}, edges


def _cut_short(case, stay, last_words):
    case.status, case.cut_short = "failed", last_words
    both = {where: case.task(where, stay=stay, where=where) for where in ("worker", "runner")}
    return {**case.tasks("first", stay="0"), **both}, [("first", key) for key in both]


def wiped(case):
    """Its tasks lose their files, and run on through several faults."""
    case.is_gated, case.wiped = True, {f"{case.name}.{where}" for where in ("worker", "runner")}
    return _cut_short(case, UNTIL_WIPED, "its files on the runner are gone")


def hog(case):
    return _cut_short(case, FILLING, "it filled the runner's disk")


def fan_out(case):
    return case.tasks("root", *"abcd", "join"), [edge for key in "abcd" for edge in chain("root", key, "join")]


def retried(case):
    case.status = "failed"
    nodes = {"work": {**case.task("work", code=3, launches=2), "retry": {"attempts": 2}}, **case.tasks("handler")}
    return {**nodes, **case.tasks("never", launches=0)}, [("work", "handler", "on_failure"), ("work", "never")]


def _gated(case, decision):
    case.decision, case.status = decision, "success" if decision == "approved" else "failed"
    branches = {key: case.task(key, launches=int(key == decision)) for key in ("approved", "rejected")}
    edges = [*chain("first", "gate", "approved"), ("gate", "rejected", "on_failure")]
    return {**case.tasks("first"), "gate": APPROVAL, **branches}, edges


def approved(case):
    return _gated(case, "approved")


def rejected(case):
    return _gated(case, "rejected")


def delayed(case):
    return {**case.tasks("a", "b"), "pause": delay(case.chance.randint(1, 4))}, chain("a", "pause", "b")


def loop(case):
    body = case.task("pass{{scopes.each.index}}", launches=0)
    case.launches.update(f"{case.name}.pass{index}" for index in range(4))
    each = {"kind": "loop", "config": {"items": 4, "concurrency": 2}}
    return {"each": each, "body": body}, [_branch("each", "body", "body")]


def lock(case):
    return {"lock": case.lock(), **case.tasks("a", "b", locked=True)}, [_branch("lock", "body", "a"), ("a", "b")]


def rolled_back(case):
    case.status = "failed"
    nodes = {"try": {"kind": "try"}, **case.tasks("body", code=1), **case.tasks("catch", "finally")}
    return nodes, [_branch("try", label, label) for label in ("body", "catch", "finally")]


def subflow(case):
    child = case.project.workflow(case.tasks("inner"))
    return {"sub": {"kind": "subflow", "config": {"workflow_id": child}}, **case.tasks("after")}, chain("sub", "after")


def scheduled(case):
    case.is_scheduled = True
    return case.tasks("work"), []


def _stopped_in_try(case, force):
    case.status, case.stop = "stopped", {"force": force}
    nodes = {"try": {"kind": "try"}, **case.tasks("body", stay=UNTIL_STOPPED), **case.tasks("never", launches=0)}
    edges = [_branch("try", "body", "body"), _branch("try", "finally", "finally"), ("body", "never", "always")]
    return {**nodes, **case.tasks("finally", launches=int(not force))}, edges


def stopped(case):
    return _stopped_in_try(case, force=False)


def forced(case):
    return _stopped_in_try(case, force=True)


def stopped_while_cut_off(case):
    """Its two tasks take a lock of the kernel, which shows if the second overlaps with the first."""
    case.status, case.stop, case.is_cut_off, case.lock_name = "stopped", {"force": False}, True, case.name
    body = case.task("body", stay=UNTIL_STOPPED, where="runner", locked=True)
    nodes = {"try": {"kind": "try"}, "body": body, **case.tasks("finally", where="worker", locked=True)}
    return nodes, [_branch("try", label, label) for label in ("body", "finally")]


def stopped_anywhere(case):
    """Nobody decides the approval, so the run is there to be stopped however late that is."""
    case.status, case.stop = "stopped", {"force": case.chance.random() < 0.5}
    nodes = {**case.tasks(*"abc", launches=None), "gate": APPROVAL, **case.tasks("never", launches=0)}
    return nodes, [*chain(*"abc", "gate"), ("gate", "never", "always")]


def stopped_in_lock(case):
    case.status, case.stop = "stopped", {"force": case.chance.random() < 0.5}
    return {"lock": case.lock(), **case.tasks("a", stay=UNTIL_STOPPED, locked=True)}, [_branch("lock", "body", "a")]


SHAPES = [
    *(outlasting, wiped, hog, stopped_in_lock, lock, lock, stopped, forced, approved, rejected),
    *(loop, rolled_back, fan_out, retried, delayed, subflow, scheduled, stopped_while_cut_off, stopped_anywhere),
]


def plan_cases(chance, count, project, templates):
    return [Case(SHAPES[number % len(SHAPES)], number, chance, project, templates) for number in range(count)]
