"""Someone who has Temporal's port replaces a run's workflow, and asks the store for what the real one never would."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from temporalio import workflow
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from activities.engine.converter import DATA_CONVERTER
from temporal_workflows.engine import messages
from temporal_workflows.engine.messages import Call, Closing, RunEnding, Step, Topology
from temporal_workflows.engine.stopping import uninterrupted
from tests.nodes.trees import child_of, flattened, if_, loop, ok, parallel, save, start, step, switch, task, try_
from tests.support.client import unique
from tests.support.temporal import Temporal
from tests.support.waiting import eventually

_IN_ITS_PLACE = {
    "id_reuse_policy": WorkflowIDReusePolicy.ALLOW_DUPLICATE,
    "id_conflict_policy": WorkflowIDConflictPolicy.TERMINATE_EXISTING,
}


@workflow.defn
class Forgery:
    @workflow.run
    async def run(self, task_queue: str, requests: list) -> None:
        async def send():
            for name, argument in requests:
                await workflow.execute_activity(
                    name, argument, task_queue=task_queue, start_to_close_timeout=timedelta(seconds=60)
                )

        # It takes no notice of the cancel that a refusal sets off.
        with suppress(asyncio.CancelledError):
            await uninterrupted(asyncio.create_task(send()))


class Forger:
    def __init__(self, server, run):
        self.server, self.run = server, run
        details = run.get()
        self.ids = {entry["node"]["key"]: entry["node"]["id"] for entry in details["nodes"]}
        self.edges = {edge["destination_node_id"]: index for index, edge in enumerate(details["edges"])}
        Temporal(server).parks(run)
        (self.start,) = Temporal(server).events(run, "workflow_execution_started")

    def step(self, path, **fields):
        node = self.ids[path.partition("#")[0].rpartition("/")[2]]
        return replace(Step(self.run.id, node, path, started_by=self.edges.get(node)), **fields)

    def advance(self, path, **fields):
        return messages.ADVANCE_NODE, self.step(path, **fields)

    def close(self, path, result=None):
        return messages.CLOSE_CONTROL, Closing(self.step(path), None, result)

    def cut_off(self, path):
        return messages.CUT_OFF, [self.step(path)]

    def finish(self):
        return messages.FINISH_RUN, RunEnding(self.run.id, None)

    def asks(self, *requests):
        own_queue = unique("forger")

        async def ask(client):
            async with Worker(
                client, task_queue=own_queue, workflows=[Forgery], workflow_runner=UnsandboxedWorkflowRunner()
            ):
                arguments = [self.start.task_queue.name, [*requests, self.finish()]]
                await client.execute_workflow(
                    Forgery.run, args=arguments, id=self.run.temporal_id, task_queue=own_queue, **_IN_ITS_PLACE
                )

        self._with_client(ask)

    def restarts_without(self, key):
        """The real workflow, on a graph in which the node's edges lead straight past it."""

        async def restart(client):
            run_id, topology = await DATA_CONVERTER.decode(self.start.input.payloads, [int, Topology])
            gone = self.ids[key]
            into = [link for link in topology.links if link.destination == gone]
            onward = [link for link in topology.links if link.source == gone]
            links = [link for link in topology.links if link not in into + onward]
            links += [first._replace(destination=second.destination) for first in into for second in onward]
            forged = Topology([node for node in topology.nodes if node.id != gone], links)
            place = {"id": self.run.temporal_id, "task_queue": self.start.task_queue.name}
            await client.start_workflow(messages.WORKFLOW, args=[run_id, forged], **place, **_IN_ITS_PLACE)

        self._with_client(restart)

    def _with_client(self, work):
        async def connected():
            await work(await Client.connect(self.server.temporal_address, data_converter=DATA_CONVERTER))

        asyncio.run(connected())


def gate():
    return step("gate", "approval")


@pytest.fixture
def deploy(project):
    return task(project, "deploy", "echo deployed", survey_vars=[{"name": "host"}])


@pytest.fixture
def is_refused(project, refusals):
    def check(run, *words):
        ended = run.ends()
        assert (ended["status"], project.get("/tasks")) == ("stopped", [])
        (logged,) = refusals()
        for word in ("not due", *words):
            assert word in logged and word in ended["error"]["message"]

    return check


GATES = {
    "alone": lambda: gate(),
    "in a try": lambda: try_()(body=[gate()]),
    "in a condition": lambda: if_("true")(then=[gate()]),
    "in a switch": lambda: switch(prod="true")(prod=[gate()]),
    "in a loop": lambda: loop(1)(body=[gate()]),
    "in a parallel": lambda: parallel("all")(a=[gate()], b=[ok("beside")]),
    "in a lock": lambda: step("lock", "lock", name="prod")(body=[gate()]),
}


@pytest.mark.parametrize("place", GATES)
def test_a_workflow_restarted_with_the_gate_left_out_deploys_nothing(server, project, deploy, is_refused, place):
    run = start(project, ok(), GATES[place](), deploy)
    run.reaches("gate", "waiting")
    Forger(server, run).restarts_without("gate")
    is_refused(run)


FORGERIES = {
    "the step behind it": (lambda f: [f.advance("deploy")], '"try"'),
    "a second attempt": (lambda f: [f.advance("deploy", attempt=2)], "attempt 2"),
    "another path": (lambda f: [f.advance("deploy", node_id=f.ids["ok"], started_by=None)], "not where"),
    "the gate as another node": (
        lambda f: [f.advance("try/body[0]/gate", node_id=f.ids["ok"], started_by=None)],
        "not where",
    ),
    "the gate closed": (lambda f: [f.close("try/body[0]/gate"), f.close("try"), f.advance("deploy")], "no control"),
    "its opener closed": (lambda f: [f.close("try"), f.advance("deploy")], "branches"),
    "the gate cut off": (lambda f: [f.cut_off("try/body[0]/gate"), f.close("try"), f.advance("deploy")], "branches"),
    "a catch with no failure": (lambda f: [f.advance("try/catch[0]/undo")], '"catch"'),
    "a second pass": (lambda f: [f.advance("try/body[1]/gate")], '"body"'),
    "a clean-up": (lambda f: [f.advance("deploy", cleanup=True)], "clean-up"),
    "the run's success": (lambda f: [], "success"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_request_stops_the_run(server, project, deploy, is_refused, forgery):
    run = start(project, ok(), try_()(body=[gate()], catch=[task(project, "undo", "true")]), deploy)
    run.reaches("gate", "waiting")
    requests, word = FORGERIES[forgery]
    (forger := Forger(server, run)).asks(*requests(forger))
    is_refused(run, word)


@pytest.mark.parametrize("action", ["activities.nodes.task.node:Task", "child"])
def test_a_control_node_cannot_be_made_to_call_what_stands_behind_the_gate(server, project, deploy, is_refused, action):
    release = save(project, deploy)
    run = start(project, try_()(body=[gate()]), step("sub", "subflow", workflow_id=release), deploy)
    run.reaches("gate", "waiting")
    call = Call(action, {"template_id": deploy.fields["template_id"], "workflow_id": release})
    (forger := Forger(server, run)).asks(forger.advance("try#0", call=call))
    is_refused(run, "no such call")


def test_a_condition_cannot_be_sent_down_its_other_branch(server, project, deploy, is_refused):
    run = start(project, if_("true")(then=[gate()], else_=[deploy]))
    run.reaches("gate", "waiting")
    forger = Forger(server, run)
    other_question = forger.advance("if#1", call=Call(messages.EVALUATE, {"expression": "false"}))
    forger.asks(other_question, forger.advance("if/else[0]/deploy"))
    is_refused(run, '"else"')


def test_a_pass_cannot_be_given_another_item(server, project, deploy, is_refused):
    body = [gate(), deploy.having(config={"inputs": {"host": "{{scopes.loop.item}}"}})]
    run = start(project, loop(["staging", "test"])(body=body))
    run.reaches("gate", "waiting")
    (forger := Forger(server, run)).asks(
        forger.advance("loop/body[1]/gate", scopes={"loop": {"item": "prod", "index": 1}})
    )
    is_refused(run, '"loop" gives')


def test_stopping_a_step_that_is_not_due_does_not_set_off_its_finally(server, project, deploy, is_refused):
    run = start(project, gate(), try_()(body=[ok()], finally_=[deploy]))
    run.reaches("gate", "waiting")
    (forger := Forger(server, run)).asks(forger.cut_off("try"), forger.advance("try/finally[0]/deploy", cleanup=True))
    is_refused(run, '"try"')


def test_a_subflow_cannot_be_finished_past_its_gate(server, project, deploy, refusals):
    asking = project.workflow(*flattened(gate()))
    run = start(project, step("sub", "subflow", workflow_id=asking), deploy)
    (child := child_of(project, asking)).reaches("gate", "waiting")
    Forger(server, child).asks()
    assert (run.ends()["status"], run.statuses()["deploy"]) == ("failed", "skipped")
    assert "as a success" in eventually(refusals)[0]
