"""The rule's promises, on random graphs with random pasts. A small model plays both the run and its rerun."""

import random
import re
from dataclasses import dataclass, field
from itertools import count, pairwise

import pytest

from signalbox.node_types import load_node_types
from temporal_workflows.graph.model import Workflow
from temporal_workflows.graph.scheduler import Schedule, fires
from temporal_workflows.graph.shape import Branch
from temporal_workflows.graph.stored import Graph
from temporal_workflows.rerun import rule
from temporal_workflows.rerun.past import History, Past, work_after_failures
from temporal_workflows.rerun.rule import choose
from tests.support.client import graph as written

TYPES = load_node_types()
LABELS = {"lock": ["body"], "loop": ["body"], "try": ["body", "catch", "finally"], "condition": ["then", "else"]}


def random_graph(dice, depth=0):
    """A subflow's own graph is in `children`."""
    nodes, edges, children, numbers = {}, [], {}, count()

    def fill(depth, opener=None, label=None):
        earlier = []
        for _ in range(dice.randint(1, 5 - depth)):
            key = f"n{next(numbers)}"
            kind = dice.choice(["task"] * 5 + ["approval"] * 2 + [*LABELS, "subflow"] * (depth < 2))
            joins = dice.choice(["all", "any"])
            nodes[key] = {"kind": kind, "convergence_mode": joins, "allow_failure": dice.random() < 0.15}
            parents = list(dict.fromkeys(earlier[-1:] + dice.sample(earlier, dice.randint(0, bool(earlier)))))
            edges.extend((each, key, dice.choice(["on_success"] * 6 + ["on_failure", "always"])) for each in parents)
            if opener and not earlier:
                edges.append((opener, key, {"branch": label}))
            if kind == "task" and parents and nodes[parents[0]]["kind"] == "task" and dice.random() < 0.2:
                nodes[key]["config"] = {"apply_plan_of": parents[0]}
            if kind == "subflow":
                children[key] = random_graph(dice, depth + 1)
            for each in LABELS.get(kind, ()):
                if each in ("body", "then") or dice.random() < 0.5:
                    fill(depth + 1, key, each)
            earlier.append(key)

    fill(depth)
    graph = Graph(Workflow.model_validate(written(nodes, edges)), TYPES)
    graph.children = children
    return graph


@dataclass
class Model:
    dice: random.Random
    mishaps: float
    steps: dict = field(default_factory=dict)
    ran: dict = field(default_factory=dict)
    """By path, the node, and the paths of all that came before it in the graph."""
    kept: dict = field(default_factory=dict)
    rolled_back: list = field(default_factory=list)

    def walk(self, graph, prefix="", branch=None, before=frozenset()):
        schedule, past, seen = Schedule(graph.shape, graph.any_joins, branch), {}, {}
        starts = schedule.begin()
        for start in starts:
            links = (graph.shape.links[edge] for edge in graph.shape.incoming[start.node])
            upstream = before.union(*(seen.get(link.source, ()) for link in links))
            path = prefix + graph.nodes[start.node].key
            past[start.node] = self.node(graph, start.node, path, upstream)
            seen[start.node] = upstream | {each for each in (*self.ran, *self.kept) if is_within(each, path)}
            starts += schedule.finish(start.node, past[start.node].status)
        return past

    def node(self, graph, node_id, path, upstream):
        node, step = graph.nodes[node_id], self.steps.get(path)
        if step and step.action == "keep":
            self.keep(graph, node_id, path, step.past, upstream)
            return step.past
        self.ran[path] = node, upstream
        past = Past("success")

        def take(label, index=0):
            inner = self.walk(graph, f"{path}/{label}[{index}]/", Branch(node_id, label), upstream)
            past.passes |= {(label, index): inner} if inner else {}
            return outcome(graph, inner)

        if node.kind == "subflow":
            child = graph.children[node.key]
            past.subflow = History(child, self.walk(child, f"{path}>", None, upstream))
            past.status = outcome(*past.subflow)
        elif node.kind == "condition":
            past.status = take("then" if len(path) % 2 else "else")
        elif node.kind in LABELS:
            past.status = take("body")
        elif self.dice.random() < self.mishaps:
            past.status = self.dice.choice(["failed", "failed", "stopped"])
        if node.kind == "loop" and past.status == "success":
            past.status = take("body", 1)
        if node.kind == "try":
            if past.status == "failed":
                take("catch")
            cleaned = take("finally")
            past.status = cleaned if past.status == "success" else past.status
            self.rolled_back += [path] * any(label != "body" for label, _ in past.passes)
        return past

    def keep(self, graph, node_id, path, past, upstream):
        self.kept[path] = graph.nodes[node_id], upstream
        inside = [(graph, f"{path}/{label}[{index}]/", inner) for (label, index), inner in past.passes.items()]
        for own, prefix, inner in inside + (
            [(past.subflow.graph, f"{path}>", past.subflow.main)] if past.subflow else []
        ):
            for each, its_past in inner.items():
                self.keep(own, each, prefix + own.nodes[each].key, its_past, upstream)


def outcome(graph, past):
    if any(each.status == "failed" and not graph.nodes[node].allow_failure for node, each in past.items()):
        return "failed"
    return "stopped" if any(each.status == "stopped" for each in past.values()) else "success"


def is_within(path, opener):
    return path == opener or path.startswith((f"{opener}/", f"{opener}>"))


def cases(seed):
    dice = random.Random(seed)
    for _ in range(150):
        graph = random_graph(dice)
        first = Model(dice, mishaps=0.2)
        history = History(graph, first.walk(graph))
        start_at = dice.choice([None, None, dice.choice(list(history.main))])
        yield dice, history, first, start_at, {step.path: step for step in choose(history, start_at)}


@pytest.mark.parametrize("seed", [1, 2])
def test_whatever_happens_nothing_undone_is_kept_and_no_approval_is_passed_unasked(seed):
    asked_again = undone = 0
    for dice, history, first, _, steps in cases(seed):
        again = Model(dice, dice.choice([0, 0.3]), steps)
        again.walk(history.graph)
        assert not [path for path in again.kept for opener in first.rolled_back if is_within(path, opener)]
        for path, (node, upstream) in again.ran.items():
            assert not [each for each in upstream & again.kept.keys() if again.kept[each][0].kind == "approval"], path
            if plan := node.config.get("apply_plan_of"):
                assert path.removesuffix(node.key) + plan not in again.kept
        undone += bool(first.rolled_back)
        asked_again += any(step.action == "ask" and path in first.ran for path, step in steps.items())
    assert min(asked_again, undone) > 10


@pytest.mark.parametrize("seed", [3, 4])
def test_when_all_goes_well_the_rerun_is_its_preview_and_keeps_nothing_behind_what_ran(seed):
    for dice, history, _, start_at, steps in cases(seed):
        again = Model(dice, 0, steps)
        again.walk(history.graph)
        # A subflow that runs whole is one line of the preview.
        resumed = {"", *(path for path, step in steps.items() if step.use)}
        ran = {path for path in again.ran if path.rpartition(">")[0] in resumed}
        told = [path for path, step in steps.items() if step.action != "keep"]
        assert not [path for path in ran if not any(stands_for(each, path) for each in told)]
        for path, step in steps.items():
            assert step.action != "keep" or path in again.kept
            assert step.action not in ("run", "ask") or any(stands_for(path, each) for each in ran), path
        tasks = {path for path, (node, _) in again.ran.items() if node.kind == "task"}
        assert not [path for path, (_, upstream) in again.kept.items() if upstream & tasks]
        assert start_at is None or history.graph.nodes[start_at].key not in again.kept


def stands_for(pattern, path):
    return pattern == path or ("*" in pattern and re.fullmatch(re.escape(pattern).replace(r"\*", r"\d+"), path))


def test_a_run_in_which_nothing_went_wrong_is_kept_whole_unless_it_cleaned_up():
    dice = random.Random(5)
    for _ in range(150):
        graph, first = random_graph(dice), Model(dice, mishaps=0)
        steps = choose(History(graph, first.walk(graph)))
        assert ({step.action for step in steps} == {"keep"}) == (not first.rolled_back)


def test_a_task_that_an_on_failure_edge_started_is_always_found():
    found = 0
    for _, history, _, _, _ in cases(6):
        graph, main = history
        handlers = {
            graph.nodes[link.destination].key
            for link in graph.shape.links
            if link.condition == "on_failure" and {link.source, link.destination} <= main.keys()
            if fires("on_failure", main[link.source].status) and graph.nodes[link.destination].kind == "task"
        }
        assert handlers <= set(work_after_failures(history, "on_failure"))
        found += len(handlers)
    assert found


def test_interleaved_plans_are_all_made_again_in_a_few_rounds(monkeypatch):
    nodes = {"plan0": {}}
    for n in range(50):
        nodes |= {f"plan{n + 1}": {}, f"apply{n}": {"config": {"apply_plan_of": f"plan{n}"}}}
    graph = Graph(Workflow.model_validate(written(nodes, list(pairwise(nodes)))), TYPES)
    past = {node: Past("success") for node in graph.nodes} | {graph.ids["apply49"]: Past("failed")}
    rounds, walk = [], rule._Rule.walk
    monkeypatch.setattr(rule._Rule, "walk", lambda self, place: rounds.append(place) or walk(self, place))
    assert [step.action for step in choose(History(graph, past))] == ["run"] * len(nodes)
    assert len(rounds) <= 3
