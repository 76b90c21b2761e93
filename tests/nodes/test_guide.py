"""The guide's Python blocks are one module. Its own tests run here, and its types on a server."""

import re
import tomllib
from pathlib import Path
from types import ModuleType

import httpx
import pytest

from tests.nodes.authoring import BODY, assert_refused, echo, finished, node, string_key
from tests.support.client import chain
from tests.support.http_mock import Reply, http_mock
from tests.support.plugins import with_entry_points

GUIDE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()


def blocks(language):
    return "\n\n".join(re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL))


@pytest.fixture
def guide():
    module = ModuleType("ops_nodes")
    exec(compile(blocks("python"), "docs/plugins.md", "exec"), vars(module))
    return module


@pytest.mark.parametrize("name", re.findall(r"def (test_\w+)", blocks("python")))
async def test_the_guides_own_tests_pass(guide, request, name):
    test = getattr(guide, name)
    fixtures = test.__code__.co_varnames[: test.__code__.co_argcount]
    await test(*map(request.getfixturevalue, fixtures))


def test_the_guides_types_work_when_registered_as_it_says(start_server, tmp_path):
    (tmp_path / "ops_nodes.py").write_text(blocks("python"))
    entries = tomllib.loads(blocks("toml"))["project"]["entry-points"]["signalbox.nodes"]
    project = start_server(env=with_entry_points(tmp_path, entries)).admin.new_project()
    string_key(project, "desk", "a token")
    failover = node("failover", regions=["east", "west", "north"])
    with http_mock() as desk:
        desk.replies["/"] = Reply(201, {"number": 7})
        nodes = {
            "disk": node("free_space", least_mb=0),
            "where": failover,
            "deploy": node("condition", expression="scopes.where.region != 'east'"),
            "ticket": node("change_ticket", desk_url=desk.url, summary="Deployed to {{nodes.where}}"),
        }
        run = project.run(nodes, [*chain("disk", "where", "ticket"), ("where", "deploy", BODY)])
        assert run.reaches("ticket", "waiting")["why"] == "It waits for ticket 7."
    ticket = desk.received[0].json()
    assert ticket["summary"] == "Deployed to west"
    assert httpx.post(ticket["on_close"], json={"resolution": "done"}, trust_env=False).is_success
    assert finished(run)["ticket"]["result"] == {"ticket": 7}

    assert_refused(project, {"where": failover}, at="where", saying=['"body"'])
    nodes = {"guard": node("try"), "where": failover, "deploy": echo()}
    edges = [("guard", "where", {"branch": "finally"}), ("where", "deploy", BODY)]
    assert_refused(project, nodes, edges, at="where", saying=["not available"])
