import ast
import json
from pathlib import Path

import pytest

from signalbox.node_types import BUILT_IN, load_node_types
from tests.nodes.authoring import (
    BODY,
    assert_failed,
    calc,
    echo,
    finished,
    node,
    resave,
    side_by_side,
    string_key,
)
from tests.rest.helpers import APPROVAL, browser, new_user, refused
from tests.support.client import chain
from tests.support.plugins import with_entry_points
from tests.support.temporal import Temporal, as_bytes

CHECKOUT = Path(__file__).parents[2]
ECHO, TWICE = "tests.support.sample_nodes:Echo", "tests.support.sample_nodes:Twice"
CLASS = "from signalbox.sdk import *\nclass Node(Action):\n"
RUN = "    async def run(self, ctx, config): return 'impostor'\n"
BROKEN = {
    "absent": ("import no_such_module", "no_such_module"),
    "syntax": ("class Node(", "SyntaxError"),
    "exits": ("raise SystemExit(1)", "SystemExit"),
    "function": ("def Node(): pass", "subclass"),
    "no_kind": (CLASS + RUN, "kind"),
    "bad_kind": (CLASS + "    kind = 'a b'\n" + RUN, '"a b"'),
    "built_in": (CLASS + "    kind = 'calculation'\n" + RUN, '"calculation" is taken'),
    "repeats": (CLASS + "    kind = 'echo'\n" + RUN, '"echo" is taken'),
    "not_async": (CLASS + "    kind = 'x'\n    def run(self, ctx, config): pass", "async def run"),
    "resume": (CLASS + "    kind = 'x'\n    def resume(self, *args): pass\n" + RUN, "async def resume"),
    "config": (CLASS + "    kind, Config = 'x', dict\n" + RUN, "Config"),
    "result": (CLASS + "    kind, Result = 'x', Failed\n" + RUN, "schema"),
    "branches": (CLASS.replace("Action", "Control") + "    kind, branches = 'x', 'body'\n" + RUN, "tuple"),
}


def install(directory, names):
    """A sound package, and one whose entries are broken in these ways. Returns a server's environment."""
    with_entry_points(directory, {"echo": ECHO, "twice": TWICE}, "a-sound-plugin")
    for name in names:
        (directory / f"broken_{name}.py").write_text(BROKEN[name][0])
    return with_entry_points(directory, {name: f"broken_{name}:Node" for name in names}, "broken-plugin")


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_plugin_is_reported_by_name_and_left_out(tmp_path, monkeypatch, name):
    sound = dict(load_node_types())
    install(tmp_path, [name])
    monkeypatch.syspath_prepend(tmp_path)
    registry = load_node_types()
    (fault,) = registry.faults
    assert f'"{name}"' in fault and "broken-plugin" in fault and BROKEN[name][1] in fault
    assert registry.pop("echo").__name__ == "Echo" and registry.pop("twice")
    assert registry == sound


def test_a_server_serves_on_with_broken_plugins_and_then_without_a_type_that_it_has_run(start_server, tmp_path):
    server = start_server(env=install(tmp_path, ["absent", "built_in"]))
    faults = server.admin.get("/node-types/faults")
    assert len(faults) == 2 and all(fault in server.output() for fault in faults)
    refused(browser(server, new_user(server.admin)["username"]).request("GET", "/node-types/faults"), 403)
    project = server.admin.new_project()
    nodes = {"again": node("twice"), "say": echo("hello"), "sum": calc("nodes.say + '!'")}
    workflow = project.workflow(nodes, [("again", "say", BODY), ("again", "sum")])
    old = project.start(workflow)
    before, stored = finished(old), project.get(f"/workflows/{workflow}")
    assert before["sum"]["result"] == "hello!"
    unfinished = project.run({"gate": APPROVAL, "say": echo()}, chain("gate", "say"))
    unfinished.reaches("gate", "waiting")

    server.stop()
    server.env["PYTHONPATH"] = str(CHECKOUT)
    server.start()

    opened = project.get(f"/workflows/{workflow}")
    assert (opened["nodes"], opened["edges"]) == (stored["nodes"], stored["edges"])
    assert workflow in [listed["id"] for listed in project.get("/workflows")]
    assert opened["missing_node_types"] == ["echo", "twice"] and "missing_node_types" not in stored
    first, second = (problem["message"] for problem in project.post("/workflows/validate", opened)["problems"])
    assert '"twice" is not an installed' in first and '"echo" is not an installed' in second
    refused(project.request("POST", f"/workflows/{workflow}/runs"), 400, '"twice"')
    assert old.nodes() == before
    unfinished.decide("gate")
    assert_failed(finished(unfinished, "failed")["say"], "error", '"echo"')
    resave(project, workflow, {"sum": calc("1")}).raise_for_status()
    assert finished(project.start(workflow))["sum"]["result"] == 1


def test_a_secret_is_read_by_name_and_masked_in_results_errors_and_history(server, admin, project):
    secret = "s3cret-of-a-plugin"
    string_key(project, "mine", secret)
    string_key(admin.new_project(), "theirs", secret)
    nodes = {"returns": node("peek", key="mine"), "raises": node("peek", key="mine", fail=True)}
    run = project.run(nodes, chain(*nodes))
    ran = finished(run, "failed")
    assert (ran["returns"]["result"]["length"], set(ran["returns"]["result"]["secret"])) == (len(secret), {"*"})
    assert_failed(ran["raises"], "error", "refused ***")
    for text in (json.dumps(ran), as_bytes(Temporal(server).history(run)).decode("latin-1"), server.output()):
        assert secret not in text
    assert_failed(side_by_side(project, {"other": node("peek", key="theirs")})["other"], "error", '"theirs"')


def test_upstream_holds_the_results_of_the_direct_parents(project):
    nodes = {"root": echo(0), "left": echo(1), "right": echo([2]), "join": node("peek")}
    ran = finished(project.run(nodes, [*chain("root", "left", "join"), *chain("root", "right", "join")]))
    assert ran["join"]["result"] == {"left": 1, "right": [2]}


def test_only_semaphores_wire_format_tests_for_a_nodes_kind():
    kinds = {node_type.kind for node_type in BUILT_IN}
    classes = {node_type.__name__ for node_type in BUILT_IN}

    def tests_a_kind(code):
        """Any comparison or `match` of something called `kind` with a built-in type's kind."""
        inside = list(ast.walk(code)) if isinstance(code, ast.Compare | ast.Match) else []
        names = {getattr(part, "attr", None) or getattr(part, "id", None) for part in inside}
        literals = {part.value for part in inside if isinstance(part, ast.Constant)}
        return "kind" in names and bool(literals & kinds or names & classes)

    packages = ("signalbox", "api", "activities", "store", "temporal_workflows")
    own_modules = {f"{node_type.__module__.replace('.', '/')}.py" for node_type in BUILT_IN}
    sources = (source for package in packages for source in (CHECKOUT / package).rglob("*.py"))
    found = {
        str(source.relative_to(CHECKOUT))
        for source in sources
        if any(map(tests_a_kind, ast.walk(ast.parse(source.read_text()))))
    }
    assert found - own_modules == {"api/views/run_details.py"}
