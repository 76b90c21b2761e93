"""The built wheel and the example plugin, in an environment of their own."""

import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import httpx
import pytest

from tests.nodes.authoring import BODY, finished, node, string_key
from tests.support.client import chain
from tests.support.http_mock import Reply, http_mock

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("signalbox", "api", "activities", "store", "temporal_workflows", "example_nodes")
NO_CHECKOUT = {"PYTHONPATH": "", "SIGNALBOX_WEB_DIR": ""}


def python(executable, *arguments, cwd):
    command = [executable, *arguments]
    done = subprocess.run(command, cwd=cwd, env=os.environ | NO_CHECKOUT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def environment(tmp_path):
    """The libraries are borrowed through a .pth line, which does not bring in the editable install beside them."""
    home = tmp_path / "venv"
    for source in (CHECKOUT, CHECKOUT / "examples" / "plugin"):
        python(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=source)
    venv.create(home, symlinks=True)
    install = ["install", "--no-deps", "--no-index", "--no-compile", *tmp_path.glob("*.whl")]
    python(sys.executable, "-m", "pip", "--python", home / "bin" / "python", *install, cwd=tmp_path)
    (site_packages,) = home.glob("lib/*/site-packages")
    (site_packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return home


def test_the_sdist_has_the_web_apps_sources_and_nothing_built(tmp_path):
    python(sys.executable, "-m", "hatchling", "build", "--target", "sdist", "--directory", tmp_path, cwd=CHECKOUT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert names >= {"hatch_build.py", "scripts/web.py", "web/package-lock.json", "web/src/main.tsx"}
    assert not [name for name in names if name.startswith(("api/static", "web/node_modules"))]


def test_the_built_wheel_serves_the_web_app_and_runs_the_example_plugin(environment, start_server):
    where = f"import importlib.util as u\nfor name in {PACKAGES}: print(u.find_spec(name).origin)"
    origins = python(environment / "bin" / "python", "-c", where, cwd=environment).splitlines()
    assert [Path(origin).is_relative_to(environment) for origin in origins] == [True] * len(PACKAGES)

    server = start_server(command=(environment / "bin" / "signalbox", "serve"), env=NO_CHECKOUT)
    assets = re.findall(r'"(/assets/[^"]+)"', server.admin.http.get(server.url).text)
    assert {Path(asset).suffix for asset in assets} == {".js", ".css", ".svg"}
    assert all(server.admin.http.get(server.url + asset).is_success for asset in assets)
    assert server.admin.get("/node-types/faults") == []
    project = server.admin.new_project()
    string_key(project, "payments", "sk_test")
    with http_mock() as provider:
        provider.replies["/charges"] = Reply(201, {"id": "ch_1"})
        survey = [{"name": "line", "target": "env"}]
        nodes = {
            "repeat": node("until", done="scopes.repeat.attempt == 2 && size(nodes.code) == 4"),
            "code": node("random_digits", digits=4),
            "pay": node("payment", provider_url=f"{provider.url}/charges", amount="{{nodes.repeat}}"),
            "report": {
                **project.task_node('echo "$line"', survey_vars=survey),
                "config": {"inputs": {"line": "paid {{nodes.pay.receipt}} for {{nodes.code}}"}},
            },
        }
        run = project.run(nodes, [("repeat", "code", BODY), *chain("repeat", "pay", "report")])
        run.reaches("pay", "waiting")
    (order,) = provider.received
    assert (order.json()["amount"], order.headers["Authorization"]) == (2, "Bearer sk_test")
    assert httpx.post(order.json()["notify"], json={"paid": True}, trust_env=False).is_success
    code = finished(run)["code"]["executions"][-1]["result"]
    assert re.fullmatch("[0-9]{4}", code) and f"paid ch_1 for {code}" in run.task("report").log()
