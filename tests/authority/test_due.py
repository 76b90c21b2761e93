"""Requests that the launch check must let through."""

from activities.engine.calls import called_action
from signalbox.node_types import load_node_types
from store.authority.due import misfit
from temporal_workflows.engine.messages import EVALUATE, KEEP, Call, Step
from temporal_workflows.graph.model import Workflow
from temporal_workflows.graph.stored import Graph
from tests.nodes.trees import calculation, flattened, try_
from tests.support.client import graph as written


def test_a_control_node_may_store_the_large_locals_of_its_clean_up():
    steps = try_()(body=[calculation("work", "1")], finally_=[calculation("tidy", "2")])
    graph = Graph(Workflow.model_validate(written(*flattened(steps))), load_node_types())

    def fault_of(action):
        step = Step(1, graph.ids["try"], "try#0", cleanup=True, call=Call(action, {}))
        return misfit(graph, step, None, called_action(action))

    assert (fault_of(KEEP), fault_of(EVALUATE)) == (None, "It is no part of a clean-up.")
