"""Chooses what a rerun keeps.

A walk goes forward through the past and finds what runs. That may put demands on what came before: an approval to ask,
a plan to make again. So it is repeated until it makes no new demand, which takes a few rounds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from temporal_workflows.graph.paths import pass_prefix
from temporal_workflows.graph.scheduler import fires
from temporal_workflows.graph.shape import Branch
from temporal_workflows.graph.stored import Graph
from temporal_workflows.rerun import reasons
from temporal_workflows.rerun.past import INTO_SUBFLOW, History, Past, work_after_failures
from temporal_workflows.rerun.steps import Action, Effect, Place, Step, Use

_EITHER = ("success", "failed")


def choose(history: History, start_at: int | None = None) -> list[Step]:
    """Parents come first, and what is inside an opener directly follows it. A node that cannot start is left out."""
    rule = _Rule()
    if start_at is not None:
        rule.forced["", start_at] = reasons.CHOSEN
    while True:
        demands = rule.demands()
        steps = rule.walk(Place(*history)).steps
        if rule.demands() == demands:
            return steps


class _Rule:
    def __init__(self) -> None:
        self.forced: dict[tuple[str, int], str] = {}
        """Why a node runs afresh wherever it is below the pass with this prefix."""
        self.asked: set[str] = set()
        self.unsettled: set[str] = set()
        """Openers whose tolerated failure cannot stand, since something in them runs."""

    def demands(self) -> int:
        return len(self.forced) + len(self.asked) + len(self.unsettled)

    def walk(self, place: Place) -> Effect:
        shape, effects = place.graph.shape, dict[int, Effect]()
        self._plan_again_behind_plans(place)
        for node in shape.members[place.branch]:
            effects[node] = self._reach(place, node, effects)
        leads_to_work: set[int] = set()
        for node, effect in reversed(effects.items()):
            if node in leads_to_work:
                self.asked.update(effect.gates)
            if effect.acts or node in leads_to_work:
                leads_to_work.update(shape.links[edge].source for edge in shape.incoming[node])
        return Effect.of_all(effects.values())

    def _plan_again_behind_plans(self, place: Place) -> None:
        """A new plan repeats the applies behind it, and so their plans. The walk would find only one in each round."""
        graph, prefix = place.graph, place.prefixes[-1]
        repeated = sum(graph.shape.bit[node] for node in place.past if (prefix, node) in self.forced)
        for node in reversed(graph.shape.members[place.branch]) if repeated else ():
            plan = _plan_of(graph, node)
            if plan in place.past and node in place.past and graph.visibility.sees_any(node, repeated):
                self.forced.setdefault((prefix, plan), reasons.planned_for(graph.nodes[node].key))
                repeated |= graph.shape.bit[plan]

    def _reach(self, place: Place, node: int, effects: dict[int, Effect]) -> Effect:
        graph, past = place.graph, place.past.get(node)
        links = (graph.shape.links[edge] for edge in graph.shape.incoming[node])
        parents = {link.source: effects[link.source] for link in links if not link.branch}
        upstream = next((parent.repeats for parent in parents.values() if parent.repeats), None)
        if not _starts(graph, node, {key: parent.endings for key, parent in parents.items()}):
            return Effect(repeats=upstream)
        is_expected = _starts(graph, node, {key: [parent.expected] for key, parent in parents.items()})
        if unless := place.unless or (None if is_expected else reasons.ON_FAILURE):
            effect = self._afresh(replace(place, unless=unless), node, unless)
            return replace(effect, repeats=upstream, expected="skipped")
        if why := self._why_whole(place, node, past) or (upstream and reasons.after(upstream, past)):
            return self._afresh(place, node, why)
        if past and past.change and not (past.is_kept_anyway or graph.asks_a_person(node)):
            return self._afresh(place, node, past.change)
        as_it_was = {key: [place.past[key].status] for key in parents if key in place.past}
        if not past and place.is_settled and _starts(graph, node, as_it_was):
            # It was due, and its branch was stopped first, as the loser of a race is.
            past = Past("stopped")
        return self._with_nothing_new_upstream(place, node, past)

    def _why_whole(self, place: Place, node: int, past: Past | None) -> str | None:
        control = place.graph.control(node)
        for label, index in past.passes if past else ():
            if control and index >= 0 and label in (*control.undoing_branches, *control.cleanup_branches):
                return reasons.undone_by(label)
        if past and past.asked_in_a_call and _path(place, node) in self.asked:
            return reasons.ASKS_INSIDE
        return next((self.forced[at, node] for at in place.prefixes if (at, node) in self.forced), None)

    def _with_nothing_new_upstream(self, place: Place, node: int, past: Past | None) -> Effect:
        graph, path, control = place.graph, _path(place, node), place.graph.control(node)
        if control and control.ends_the_run:
            return Effect([_step(place, node, "run", reasons.ENDS)], acts=not place.is_settled, ends_the_run=True)
        stands = past is not None and path not in self.unsettled and _stands(place, node, past)
        if graph.asks_a_person(node) and (path in self.asked or not stands or (past and past.change)):
            # Asking repeats nothing, unless a "yes" would change how a finished branch ended.
            changes = place.is_settled and past is not None and past.status != "success"
            repeats = graph.nodes[node].key if changes else None
            return Effect([_step(place, node, "ask", reasons.to_ask(past))], _EITHER, "success", repeats, acts=True)
        if past and (past.passes or past.subflow):
            return self._opener(place, node, past, stands=stands)
        if past and stands:
            return _kept(place, node, past, Effect())
        return self._afresh(place, node, reasons.unfinished(past))

    def _opener(self, place: Place, node: int, past: Past, *, stands: bool) -> Effect:
        inside = Effect.of_all(map(self.walk, _recorded_passes(place, node, past, is_settled=stands)))
        if stands and not inside.acts and (past.subflow or not inside.ends_the_run):
            return _kept(place, node, past, inside)
        key, control = place.graph.nodes[node].key, place.graph.control(node)
        if past.subflow and work_after_failures(past.subflow, "on_failure"):
            self.forced[place.prefixes[-1], node] = reasons.HANDLED_INSIDE
        if control and control.branches_in_order and len({label for label, _ in past.passes}) > 1:
            self.forced[place.prefixes[-1], node] = reasons.IN_ORDER
        if stands and past.status != "success" and not inside.ends_the_run:
            self.unsettled.add(_path(place, node))
        finished = stands or past.was_finished
        repeats = inside.repeats or (None if finished else key)
        use: Use = "resume" if repeats else "revisit"
        step = _step(place, node, "run", reasons.RESUMED if repeats else reasons.REVISITED, use, past)
        others = (self.walk(each) for each in _new_passes(place, node, past, finished=finished))
        whole = Effect.of_all([Effect([step], acts=not stands), inside, *others])
        ends_the_run = inside.ends_the_run and not past.subflow
        whole.gates += [step.path] * past.asked_in_a_call
        return replace(whole, endings=_EITHER, expected="success", repeats=repeats, ends_the_run=ends_the_run)

    def _afresh(self, place: Place, node: int, why: str) -> Effect:
        graph = place.graph
        if (plan := _plan_of(graph, node)) is not None:
            shared = len(set(graph.shape.enclosing(node)) & set(graph.shape.enclosing(plan)))
            self.forced.setdefault((place.prefixes[shared], plan), reasons.planned_for(graph.nodes[node].key))
        action: Action = "maybe" if place.unless else "ask" if graph.asks_a_person(node) else "run"
        inside = Effect.of_all(map(self.walk, _new_passes(place, node, Past("skipped"), finished=False)))
        steps = [_step(place, node, action, why, past=place.past.get(node)), *inside.steps]
        return Effect(steps, _EITHER, "success", repeats=graph.nodes[node].key, acts=True)


def _plan_of(graph: Graph, node: int) -> int | None:
    return graph.ids.get(graph.nodes[node].config.get("apply_plan_of") or "")


def _starts(graph: Graph, node: int, endings: Mapping[int, Sequence[str]]) -> bool:
    """Whether it can, where each parent ends in one of these ways."""
    links = [graph.shape.links[edge] for edge in graph.shape.incoming[node]]
    fired = [bool(x.branch) or any(fires(x.condition, ending) for ending in endings.get(x.source, ())) for x in links]
    return any(fired) if fired and node in graph.any_joins else all(fired)


def _stands(place: Place, node: int, past: Past) -> bool:
    """A failure that the run went on from is part of what its later successes were built on."""
    allowed = past.status == "failed" and place.graph.nodes[node].allow_failure
    return past.status == "success" or (not past.was_finished and (allowed or past.was_kept or place.is_settled))


def _kept(place: Place, node: int, past: Past, inside: Effect) -> Effect:
    step = _step(place, node, "keep", reasons.kept(past), "keep", past)
    is_gate = past.asked_in_a_call or (place.graph.asks_a_person(node) and past.status != "stopped")
    steps = [step] if past.subflow else [step, *inside.steps]
    return Effect(steps, (past.status,), past.status, gates=inside.gates + [step.path] * is_gate)


def _recorded_passes(place: Place, node: int, past: Past, *, is_settled: bool) -> Iterator[Place]:
    path = _path(place, node)
    if past.subflow:
        yield Place(*past.subflow, (path + INTO_SUBFLOW,), is_settled=is_settled)
    for (label, index), inner in sorted(past.passes.items()):
        if index >= 0:
            prefixes = (*place.prefixes, pass_prefix(path, label, index))
            yield Place(place.graph, inner, prefixes, Branch(node, label), is_settled)


def _new_passes(place: Place, node: int, past: Past, *, finished: bool) -> Iterator[Place]:
    """One for each branch that may be run with no past. A loop's stands for all of them."""
    if not (control := place.graph.control(node)):
        return
    begun = {label for label, index in past.passes if index >= 0}
    for label in place.graph.shape.labels(node):
        many, undoes = label in control.private_branches, label in control.undoing_branches
        if (label in begun and not many) or (finished and not undoes):
            continue
        unless = reasons.ON_FAILURE if undoes else reasons.IF_TAKEN if control.takes_one_branch else None
        unless = place.unless or unless or (reasons.IN_NEW_PASSES if label in begun else None)
        prefixes = (*place.prefixes, f"{_path(place, node)}/{label}[{'*' if many else 0}]/")
        yield Place(place.graph, {}, prefixes, Branch(node, label), unless=unless)


def _path(place: Place, node: int) -> str:
    return place.prefixes[-1] + place.graph.nodes[node].key


def _step(place: Place, node: int, action: Action, why: str, use: Use | None = None, past: Past | None = None) -> Step:
    return Step(_path(place, node), node, place.graph.nodes[node].key, action, why, use, past)
