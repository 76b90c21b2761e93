"""Starts a run again, with the same inputs and version: with its own manifest, or with the latest one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import func, select

from store.authority import lookups, starts
from store.authority.manifest import heads_of_revision, in_git
from store.people.events import Actor
from store.people.roles import who_may_run
from store.resources import approvers, revisions
from store.resources.catalog import LiveProject, Snapshot, digest_of, keep_snapshot, load_snapshot, snapshot_of
from store.resources.environments import Environment
from store.resources.pinned import PinnedWorkflow
from store.resources.templates import View
from store.runs import children, executions, keeping, runs
from store.runs.electorate import Electorate, Rules
from store.runs.rerun_changes import Basis, Carrier, Change, changes_between
from store.runs.rerun_history import history_of
from store.tables import runs as run_table
from store.tasks import commits, requirements
from store.transaction import Row, Tx
from temporal_workflows import limits
from temporal_workflows.errors import Conflict, Invalid
from temporal_workflows.graph.model import Key
from temporal_workflows.graph.stored import Graph
from temporal_workflows.rerun.past import INTO_SUBFLOW, History, outwards, place_of, work_after_failures
from temporal_workflows.rerun.rule import choose
from temporal_workflows.rerun.steps import Step
from temporal_workflows.values.json_values import compact
from temporal_workflows.values.survey_checks import run_inputs
from temporal_workflows.wire import Closed, Line, Text, noun

RerunMode = Literal["all", "failed"]


class Rerun(Closed):
    mode: RerunMode = Field(description="`failed` keeps what succeeded, and `all` keeps nothing.")
    start_at: Key | None = Field(default=None, alias="from", description="The key of a node to start again at.")
    latest: bool = Field(default=False, description="Take the current workflow, resources and commits.")
    keep: list[Text] = Field(
        default=[],
        max_length=limits.NODES,
        description="With `latest`: changed nodes to keep all the same, by key or path.",
    )
    previewed: Line | None = Field(
        default=None, description="A preview's `digest`. If that is out of date, it is a 409."
    )
    dry_run: bool = Field(default=False, description="Start nothing, and answer with the preview.")

    def as_text(self) -> str:
        return " ".join([self.mode, self.start_at or "", *(["latest", *sorted(self.keep)] if self.latest else [])])


@dataclass(frozen=True)
class Preview:
    basis: Basis
    inputs: dict[str, Any]
    steps: list[Step]
    changes: list[Change]
    warnings: list[str]

    @property
    def digest(self) -> str:
        basis, actions = self.basis, [(step.path, step.action) for step in self.steps]
        manifest = [basis.revision.revision_id, basis.snapshot.digest, sorted(basis.commits.items())]
        return digest_of(compact([manifest, actions]))[:32]


def ask_for_commits(tx: Tx, run: Row) -> list[int]:
    """The lookups whose answers `preview` and `start` take, for the branches that the run has a commit of."""
    if run.end is None or not (known := commits.of_run(tx, run)):
        return []
    now = _today(tx, run, ())
    keep_snapshot(tx, now.snapshot)
    heads = in_git(now.snapshot, heads_of_revision(tx, now.snapshot, now.revision))
    return lookups.ask(tx, run.project_id, now.snapshot.digest, (head for head in sorted(heads) if head[:2] in known))


def start(tx: Tx, actor: Actor, run: Row, how: Rerun, answers: Sequence[Row], trigger: str, key: str | None) -> Row:
    """A repeated idempotency `key` gives the rerun that it started."""
    once = {"idempotency_key": key, "request_digest": f"rerun {run.id} {how.as_text()}"} if key else {}
    if once and (earlier := runs.started_with(tx, run.workflow_id, **once)):
        return earlier
    plan = preview(tx, actor, run, how, answers)
    again = {"rerun_of_run_id": run.id, "rerun_mode": how.mode, "version": run.version}
    # It deals with the same event, whose repeats must not start a second run beside it.
    again |= {"integration_id": run.integration_id, "trigger_key": run.trigger_key}
    rerun = runs.create(
        tx, actor, plan.basis.revision, plan.basis.snapshot, plan.inputs, trigger=trigger, **again, **once
    )
    for (repository_id, branch), commit in plan.basis.commits.items():
        commits.pin(tx, rerun.id, repository_id, branch, commit)
    if not how.latest:
        requirements.copy(tx, run.id, rerun.id)
    keeping.plan(tx, rerun.id, plan.steps)
    return rerun


def preview(tx: Tx, actor: Actor, run: Row, how: Rerun, answers: Sequence[Row]) -> Preview:
    """What `start` would do, and it refuses what that would."""
    _refuse_unfit(tx, run, how)
    revision = revisions.head_at(tx, run.project_id, run.workflow_id, run.revision_id)
    then, now = Basis(revision, load_snapshot(tx, run.snapshot), commits.of_run(tx, run)), _today(tx, run, answers)
    starts.check_run(tx, actor, now.revision)
    if how.latest:
        runs.refuse_invalid(tx, LiveProject(tx, run.project_id), now.revision, now.snapshot)
    else:
        _refuse_missing(tx, run, then.snapshot)
        starts.check_same_again(tx, actor, now.revision, run)
    basis = now if how.latest else then
    inputs, warnings = _inputs(revisions.graph_of(tx, basis.revision), run)
    if basis.revision.revision_id != now.revision.revision_id:
        warnings.append(
            f"The workflow has been edited since. The rerun has revision {revision.number}, without those edits."
        )
    steps = _steps(tx, actor, run, how, then, basis, inputs, warnings)
    _refuse_lost_quorum(tx, actor, run, basis, steps)
    for each in (now, basis):
        runs.refuse_one_too_many(tx, run.workflow_id, revisions.graph_of(tx, each.revision).workflow.max_active_runs)
    found = Preview(basis, inputs, steps, changes_between(tx, then, now), warnings)
    if how.previewed not in (None, found.digest):
        raise Conflict("Something has changed since the preview. Look at it again.")
    return found


def _today(tx: Tx, run: Row, answers: Sequence[Row]) -> Basis:
    head = revisions.head(tx, run.project_id, run.workflow_id)
    snapshot = snapshot_of(tx, LiveProject(tx, run.project_id), revisions.graph_of(tx, head).references)
    found = {(row.repository_id, row.branch): row.commit_hash for row in answers if row.commit_hash}
    faults = {(row.repository_id, row.branch): row.fault or "No answer came in time." for row in answers}
    if any(row.snapshot != snapshot.digest for row in answers):
        raise Conflict("The project was changed at this very moment. Try again.")
    return Basis(head, snapshot, found, {branch: fault for branch, fault in faults.items() if branch not in found})


def _refuse_unfit(tx: Tx, run: Row, how: Rerun) -> None:
    if run.end is None:
        raise Invalid(f"Run #{run.id} has not ended. Wait for it, or stop it first.")
    if parent := run.parent_execution_id and executions.by_id(tx, run.parent_execution_id):
        raise Invalid(
            f"Run #{run.id} is a subflow. Rerun its parent, run #{parent.run_id}, whose approvals and locks guard it."
        )
    if how.start_at and how.mode == "all":
        raise Invalid('"from" goes with the mode "failed". The mode "all" starts at the first node.')
    if how.keep and not (how.latest and how.mode == "failed"):
        raise Invalid('"keep" goes with "latest" and the mode "failed".')


def _refuse_missing(tx: Tx, run: Row, snapshot: Snapshot) -> None:
    today = snapshot_of(tx, LiveProject(tx, run.project_id), snapshot.resources)
    for (kind, resource_id), resource in snapshot.resources.items():
        gone = None if kind == View.kind or today.find(kind, resource_id) else f'{noun(kind)} "{resource.name}"'
        if not gone and kind == Environment.kind:
            names = sorted({*snapshot.secrets_of(resource_id)} - {*today.secrets_of(resource_id)})
            gone = f'secret "{names[0][1]}" of "{resource.name}"' if names else None
        if gone:
            raise Invalid(
                f'The {gone}, which this run used, has been deleted. Rerun it with "latest".', needs_latest=True
            )


def _inputs(graph: Graph, run: Row) -> tuple[dict[str, Any], list[str]]:
    """With a warning for each that the workflow no longer has."""
    declared = {variable.name for variable in graph.workflow.survey_vars}
    given = {name: value for name, value in run.environment.items() if name in declared}
    try:
        inputs = run_inputs(graph.workflow.survey_vars, given)
    except Invalid as error:
        raise Invalid(f"The run's inputs no longer fit the workflow. {error} Start a new run.") from error
    return inputs, [
        f'The workflow no longer has the input "{name}".' for name in run.environment if name not in declared
    ]


def _steps(
    tx: Tx, actor: Actor, run: Row, how: Rerun, then: Basis, basis: Basis, inputs: dict[str, Any], warnings: list[str]
) -> list[Step]:
    graph = revisions.graph_of(tx, basis.revision)
    if how.mode == "all":
        return choose(History(graph, {}), next(iter(graph.shape.roots), None))
    history = past = _history_to_pick_up(tx, run, how)
    keep = set(map(place_of, how.keep))
    if how.latest:
        changed = {name for name in {*inputs, *run.environment} if inputs.get(name) != run.environment.get(name)}
        may_keep = starts.check_keep(tx, actor, basis.revision, basis.snapshot, keep)
        history = (carrier := Carrier(tx, then, basis, changed, keep, may_keep)).carry(past, basis.revision)
        for place in sorted(keep - carrier.keepable):
            raise Invalid(f'"keep" names "{place}", which did not succeed in this run, or has a say in where it goes.')
    steps = choose(history, _node_named(graph, how.start_at) if how.start_at else None)
    kept = {step.path for step in steps if step.action == "keep"}
    if how.start_at:
        _refuse_idle_start(steps, how.start_at)
    elif run.status == "success" and len(kept) == len(steps):
        raise Invalid(f'Nothing failed in run #{run.id}, and none of its nodes has changed. Use the mode "all".')
    else:
        _refuse_after_rollback(past, kept)
    for step in steps:
        if step.action != "keep" and place_of(step.path) in keep:
            warnings.append(f'"{step.path}" is not kept. {step.why}')
    if kept and (newest := runs.newest(tx, run.workflow_id, 1)[0]).id != run.id:
        warnings.append(f"Run #{newest.id} of this workflow has started since, so what is kept may be out of date.")
    return steps


def _history_to_pick_up(tx: Tx, run: Row, how: Rerun) -> History:
    if run.status == "success" and not (how.start_at or how.latest):
        raise Invalid(f'Nothing failed in run #{run.id}. Name a node in "from", or use the mode "all".')
    # The later run knows what this one does not: what has been done since, and what has been rolled back.
    if later := tx.scalar(select(func.max(run_table.c.id)).where(run_table.c.rerun_of_run_id == run.id)):
        raise Conflict(
            f"Run #{run.id} has already been run again, as run #{later}. Pick up from that one.", run_id=later
        )
    return history_of(tx, run)


def _node_named(graph: Graph, key: str) -> int:
    if key not in graph.ids:
        raise Invalid(f'"from" must be the key of a node of this run, and "{key}" is not one.')
    return graph.ids[key]


def _refuse_idle_start(steps: list[Step], key: str) -> None:
    own = (step for step in steps if step.key == key and not step.is_in_subflow)
    if not any(step.action in ("run", "ask") for step in own):
        raise Invalid(f'The rerun cannot start at "{key}", since it may never get there. Name a node before it.')


def _refuse_after_rollback(history: History, kept: set[str]) -> None:
    """For a rerun without `from`. Only a person knows what a handler did, and how far back that went."""
    clean_ups = (path for path in work_after_failures(history, "always") if kept and kept.isdisjoint(outwards(path)))
    for path in (*work_after_failures(history, "on_failure"), *clean_ups):
        raise Invalid(
            f'"{path}" ran after a failure, and may have undone what had succeeded. '
            'Name the node to start again at in "from".',
            needs_from=True,
        )


def _refuse_lost_quorum(tx: Tx, actor: Actor, run: Row, basis: Basis, steps: Sequence[Step]) -> None:
    """Whoever starts a rerun counts as a starter of every later one, so this could not be put right afterwards."""
    may_run, earlier = who_may_run(tx, run.project_id), children.starters(tx, run)
    acting = {place_of(step.path) for step in steps if step.action != "keep"}
    picked_up = {place_of(step.path) for step in steps if step.use}
    for place, rules in _barring_approvals(tx, basis.snapshot, basis.revision, acting, picked_up, set()):
        before = Electorate(replace(rules, barred_starters=earlier), may_run)
        after = Electorate(replace(rules, barred_starters=[*earlier, actor.user_id or 0]), may_run)
        if after.shortfall and not before.shortfall:
            raise Invalid(
                f'If you start this rerun, you may not approve "{place}", and too few others can. '
                "Let someone start it who is not needed there, such as whoever started the run."
            )


def _barring_approvals(
    tx: Tx,
    snapshot: Snapshot,
    revision: Row,
    acting: set[str] | None,
    picked_up: set[str],
    seen: set[int],
    prefix: str = "",
) -> Iterator[tuple[str, Rules]]:
    """The approvals that the rerun may ask, and that its starter may not decide.

    With no `acting`, any may run. Such a revision is then `seen`, since many nodes may call one that calls many.
    """
    if revision.revision_id in seen:
        return
    if acting is None:
        seen.add(revision.revision_id)
    graph = revisions.graph_of(tx, revision)
    policies = dict(approvers.policies(graph))
    for node in graph.shape.order:
        if acting is not None and prefix + graph.nodes[node].key not in acting:
            continue
        place = prefix + graph.nodes[node].key
        if (policy := policies.get(node)) and policy.bars_starter:
            yield place, Rules.of_policy(tx, revision.revision_id, policy)
        for called in graph.called_workflows(node):
            inside = acting if place in picked_up and not graph.control(node) else None
            subflow = snapshot.find(PinnedWorkflow.kind, called)
            yield from _barring_approvals(tx, snapshot, subflow, inside, picked_up, seen, place + INTO_SUBFLOW)
