"""Compares the manifest of an earlier run with what a new run would use, and carries that run's past over to it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from store.authority.manifest import heads_of_nodes
from store.resources.catalog import Snapshot
from store.resources.environments import Environment
from store.resources.pinned import PinnedWorkflow
from store.resources.revisions import graph_of, number_of
from store.resources.sources import Repository
from store.resources.templates import Template, View
from store.tasks.commits import Commits
from store.transaction import Row, Tx
from temporal_workflows.errors import Unavailable
from temporal_workflows.graph.gates import steers
from temporal_workflows.graph.reads import uses_of
from temporal_workflows.graph.shape import Branch
from temporal_workflows.graph.stored import Graph
from temporal_workflows.marks import references
from temporal_workflows.rerun.past import INTO_SUBFLOW, History, Pass, Past
from temporal_workflows.wire import noun

Reference = tuple[str, int]

# Fields that say what a resource is called, and who may start it or how. They do not change what its task does.
_NO_PART_OF_THE_WORK = {
    *("name", "description", "view_id", "template_id", "build_template_id", "autorun", "suppress_success_alerts"),
    *("workflow_only", "allow_parallel_tasks", "allow_direct_start", "allow_undeclared_variables"),
    *("allow_override_args_in_task", "allow_override_branch_in_task", "stop_grace_seconds"),
}


@dataclass(frozen=True)
class Basis:
    """What a run works from."""

    revision: Row
    snapshot: Snapshot
    commits: Commits
    unknown: Mapping[tuple[int, str], str] = field(default_factory=dict)
    """By repository and branch, why a commit could not be looked up."""


class Change(NamedTuple):
    kind: str
    name: str
    message: str


def changes_between(tx: Tx, then: Basis, now: Basis) -> list[Change]:
    """A resource that only one of them has shows as a change of what refers to it."""
    found = [("workflow", graph_of(tx, now.revision).workflow.name, _revised(tx, then.revision, now.revision))]
    for reference in sorted(then.snapshot.resources.keys() & now.snapshot.resources.keys()):
        if reference[0] != View.kind:
            found.append((reference[0], now.snapshot.find(*reference).label, _edited(tx, then, now, reference)))
    for branch in then.commits:
        if repository := now.snapshot.find(Repository.kind, branch[0]):
            found.append((Repository.kind, repository.name, _moved(then, now, branch)))
    return [Change(kind, name, f'The {noun(kind)} "{name}" {what}.') for kind, name, what in found if what]


def _revised(tx: Tx, then: Row, now: Row) -> str | None:
    if then.revision_digest == now.revision_digest:
        return None
    return f"went from revision {number_of(tx, then.revision_id)} to {number_of(tx, now.revision_id)}"


def _edited(tx: Tx, then: Basis, now: Basis, reference: Reference) -> str | None:
    old, new = then.snapshot.find(*reference), now.snapshot.find(*reference)
    if reference[0] == PinnedWorkflow.kind:
        return _revised(tx, old, new)
    before, after = old.model_dump(exclude=_NO_PART_OF_THE_WORK), new.model_dump(exclude=_NO_PART_OF_THE_WORK)
    fields = ["variables" if name == "json" else name for name in after if before[name] != after[name]]
    if reference[0] == Environment.kind:
        names = {*then.snapshot.secrets_of(reference[1])} ^ {*now.snapshot.secrets_of(reference[1])}
        fields += [f"the secret {name}" for name in sorted({name for _, name in names})]
    return f"differs in {', '.join(fields)}" if fields else None


def _moved(then: Basis, now: Basis, branch: tuple[int, str]) -> str | None:
    name = branch[1] or "its default branch"
    if fault := now.unknown.get(branch):
        return f"may have moved: {name} could not be looked up. {fault.rstrip('.')}"
    old, new = then.commits[branch], now.commits.get(branch)
    return f"has moved on {name}, from {old[:12]} to {new[:12]}" if new and new != old else None


@dataclass
class Carrier:
    """Puts a past onto the current graphs, matching nodes by key, and marks each node whose work would now differ."""

    tx: Tx
    then: Basis
    now: Basis
    changed_inputs: Collection[str]
    """The run's inputs whose values now differ, as when one has been given a default."""
    keep: Collection[str]
    """The places of changed nodes whose successes the user keeps all the same."""
    may_keep: bool
    """Whether the user may keep any."""
    keepable: set[str] = field(default_factory=set)
    """Filled with the places that `keep` may name."""
    _reasons: dict[str, str | None] = field(default_factory=dict)

    def carry(self, history: History, revision: Row, prefix: str = "") -> History:
        graph = graph_of(self.tx, revision)
        return History(graph, self._pass(history.graph, graph, history.main, None, prefix))

    def _pass(self, old: Graph, new: Graph, pasts: Pass, branch: Branch | None, prefix: str) -> Pass:
        carried: Pass = {}
        for node in new.shape.members.get(branch, ()):
            key = new.nodes[node].key
            twin = old.ids.get(key)
            past = pasts.get(twin) if twin is not None else None
            if (place := prefix + key) not in self._reasons:
                self._reasons[place] = self._why_changed(old, twin, new, node) or (
                    None if prefix else self._changed_input(new, node)
                )
            change = self._reasons[place]
            if past is None:
                if change:
                    carried[node] = Past("skipped", change=change)
                continue
            carried[node] = past = replace(past, change=change, passes={}, subflow=None)
            if not change:
                self._carry_inside(old, new, node, pasts[old.ids[key]], past, prefix)
            # To keep a changed node that steers the run could lead round a gate.
            if past.status == "success" and not steers(new, node):
                self._settle_success(past, place, new, node)
        return carried

    def _carry_inside(self, old: Graph, new: Graph, node: int, source: Past, past: Past, prefix: str) -> None:
        for (label, index), inner in source.passes.items():
            past.passes[label, index] = self._pass(old, new, inner, Branch(node, label), prefix)
        if source.subflow:
            called = self.now.snapshot.find(PinnedWorkflow.kind, new.called_workflows(node)[0])
            past.subflow = self.carry(source.subflow, called, prefix + new.nodes[node].key + INTO_SUBFLOW)

    def _settle_success(self, past: Past, place: str, graph: Graph, node: int) -> None:
        if self.may_keep:
            self.keepable.add(place)
            past.may_keep, past.is_kept_anyway = bool(past.change), bool(past.change) and place in self.keep
        for head in () if place in self.keep else heads_of_nodes(self.tx, self.now.snapshot, graph, [node]):
            if fault := self.now.unknown.get(head[:2]):
                name = self.now.snapshot.find(Repository.kind, head.repository_id).name
                raise Unavailable(
                    f'Whether "{place}" has changed is not known, because "{name}" could not be looked up. {fault} '
                    + ('Try again, or name the node in "keep".' if place in self.keepable else "Try again.")
                )

    def _why_changed(self, old: Graph, twin: int | None, new: Graph, node: int) -> str | None:
        if twin is None:
            return "It is new."
        if _definition(old, twin) != _definition(new, node):
            return "It has been edited."
        if _feeders(old, twin) != _feeders(new, node):
            return "The edges into it have changed."
        for reference in self._used_by(new, node):
            label = f'{noun(reference[0])} "{self.now.snapshot.find(*reference).label}"'
            if self.then.snapshot.find(*reference) is None or self._differs(new, node, reference):
                return f"Its {label} has changed."
        is_subflow = new.called_workflows(node) and not new.control(node)
        heads = () if is_subflow else heads_of_nodes(self.tx, self.now.snapshot, new, [node])
        for branch in sorted(head[:2] for head in heads):
            if branch in self.then.commits and _moved(self.then, self.now, branch):
                return f'Its repository "{self.now.snapshot.find(Repository.kind, branch[0]).name}" has a new commit.'
        return None

    def _changed_input(self, graph: Graph, node: int) -> str | None:
        if not self.changed_inputs:
            return None
        mapped = (each.workflow_var for each in graph.nodes[node].survey_inputs)
        read = {*mapped, *(name for root, name in uses_of(graph, node) if root == "inputs")}
        changed = (name for name in sorted(self.changed_inputs) if name in read or None in read)
        return next((f'The input "{name}" has changed.' for name in changed), None)

    def _differs(self, graph: Graph, node: int, reference: Reference) -> bool:
        """A subflow's nodes are compared one by one, so here only its inputs count."""
        if reference[0] == PinnedWorkflow.kind and not graph.control(node):
            return bool(
                self.then.snapshot.find(*reference).survey_vars != self.now.snapshot.find(*reference).survey_vars
            )
        return bool(_edited(self.tx, self.then, self.now, reference))

    def _used_by(self, graph: Graph, node: int) -> Iterator[Reference]:
        pending = list(references(graph.leaves.get(node, [])))
        for reference in pending:
            yield reference
            if reference[0] != PinnedWorkflow.kind or graph.control(node):
                # A template does not run its build, and its view only lists it.
                unused = (Template.kind, View.kind) if reference[0] == Template.kind else ()
                inner = self.now.snapshot.find(*reference).references()
                pending += [each for each in inner if each not in pending and each[0] not in unused]


def _definition(graph: Graph, node: int) -> Any:
    around = [(graph.nodes[opener].key, label) for opener, label in graph.shape.enclosing(node)]
    return graph.nodes[node].kind, graph.configs.get(node), sorted(graph.shape.labels(node)), around


def _feeders(graph: Graph, node: int) -> set[Any]:
    """The edges into a node. An approval on the way changes nothing that the node is handed, so it is seen through."""
    found, seen = set(), set()
    pending = [(edge, graph.workflow.edges[edge]) for edge in graph.shape.incoming[node]]
    for index, last in pending:
        link = graph.shape.links[index]
        if not (graph.asks_a_person(link.source) and link.condition == "on_success"):
            mapping = last.model_dump_json(include={"input_mode", "input_mappings"})
            found.add((graph.nodes[link.source].key, link.condition, link.branch, mapping))
        elif (link.source, last.id) not in seen:
            seen.add((link.source, last.id))
            pending += [(edge, last) for edge in graph.shape.incoming[link.source]]
    return found
