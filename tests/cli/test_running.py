import json
import signal
import subprocess

from sqlalchemy import func

from signalbox.client import subjects
from store.tables import revisions, workflows
from tests.rest.helpers import APPROVAL, database, refused, until_exists
from tests.support.client import chain, unique
from tests.support.http_mock import Reply, http_mock
from tests.support.waiting import eventually

SURVEY = [
    {"name": "version"},
    {"name": "count", "type": "int", "default_value": 1},
    {"name": "hosts", "type": "json"},
    {"name": "zones", "type": "select", "values": [{"value": "a"}, {"value": "b"}]},
]
ECHO = {"kind": "echo", "config": {"value": 1}}


def body(opener, node):
    return opener, node, {"branch": "body"}


def test_inputs_are_typed_by_the_survey(cli, project):
    project.workflow({"it": ECHO}, name="ship", survey_vars=SURVEY)

    def inputs(*arguments, **options):
        return cli.json("run", "ship", *arguments, **options)["environment"]

    given = inputs("version=1.10=x", "count=07", 'hosts={"web": [1, true]}', "zones=a", "zones=b")
    assert given == {"version": "1.10=x", "count": "7", "hosts": {"web": [1, True]}, "zones": ["a", "b"]}
    (cli.folder / "in.yaml").write_text("\ufeffversion: 1.10\r\ncount: 3\r\nhosts: [no, 2]\r\nzones: [b]\r\n")
    from_file = {"version": "1.10", "count": "4", "hosts": ["no", 2], "zones": ["b"]}
    assert inputs("count=4", "--inputs", "in.yaml") == from_file
    as_json = inputs("--inputs", "-", input=r'{"hosts": ["å\ud83d\ude00", 1.50], "version": 1.10}')
    assert as_json == {"hosts": ["å😀", 1.5], "version": "1.10", "count": "1"}

    for arguments, text, cause in [
        (["verison=1"], None, 'Did you mean "version"?'),
        (["count=many"], None, "not a whole number"),
        (["hosts=web"], None, "takes JSON"),
        (["version"], None, "NAME=VALUE"),
        (["version=1", "version=2"], None, "given twice"),
        (["version=\udcff"], None, "not UTF-8"),
        (["--inputs", "-"], "count: 1\ncount: 2", "Line 2"),
        (["--inputs", "-"], "- a", "Inputs are a map"),
    ]:
        assert cause in cli("run", "ship", *arguments, input=text, code=1).stderr
    assert len(cli.json("runs")) == 3


def test_a_template_runs_by_itself_and_takes_no_secret_as_an_argument(cli, project):
    survey = [{"name": "who"}, {"name": "PIN", "type": "secret", "required": True}]
    project.template('echo "$1 ${#PIN}"; printf end; exit 3', name="greet", survey_vars=survey)
    refusal = cli("run", "greet", "PIN=123456", code=1).output
    assert "is a secret" in refusal and "123456" not in refusal

    said = cli("run", "greet", "who=ana", "--inputs", "-", "--follow", input="PIN: 012345", code=1).stdout
    task_id = project.get("/tasks")[0]["id"]
    assert "\nwho=ana 6\nend\n" in said and f"signalbox logs task:{task_id}\n" in said
    assert cli("logs", f"task:{task_id}").stdout == cli("logs", "template:greet").stdout
    assert "exit code 3" in cli("show", "greet").stdout
    assert "Start a template again" in cli("rerun", "greet", code=1).stderr


def test_a_start_whose_answer_is_lost_starts_nothing_twice(cli, server, admin, project):
    workflow_id = project.workflow({"it": {"kind": "boom"}}, name="ship")
    project.template("true", name="alone")
    answered = set()

    def relay(request):
        """As a proxy does that loses each start's first answer."""
        key = request.headers["Idempotency-Key"]
        headers = {"Idempotency-Key": key} if key else {}
        path = request.target.removeprefix("/api")
        answer = admin.http.request(request.method, path, content=request.body, headers=headers)
        if answer.status_code == 201 and key not in answered:
            answered.add(key)
            return Reply(504)
        return Reply(answer.status_code, answer.content)

    with http_mock() as proxy:
        env = {"SIGNALBOX_URL": proxy.url}
        runs = f"{project.prefix}/workflows/{workflow_id}/runs"
        paths = ["/projects", runs, *(f"{project.prefix}/{kind}" for kind in ("workflows", "templates", "tasks"))]
        proxy.replies |= {f"/api{path}": relay for path in paths}
        run_id = cli.json("run", "ship", env=env)["id"]
        assert "Trying again" in cli("run", "alone", env=env).stderr
        assert admin.get(f"{runs}/{run_id}", wait=60)["run"]["status"] == "failed"
        proxy.replies |= {f"/api{path}": relay for path in (f"/runs/{run_id}", f"{runs}/{run_id}/rerun")}
        cli("rerun", run_id, env=env)
    assert (len(answered), len(project.get("/runs")), len(project.get("/tasks"))) == (3, 2, 1)

    first, again = (cli.json("run", "alone", "--idempotency-key", "build-7")["id"] for _ in range(2))
    assert first == again
    assert "with other inputs" in cli("run", "alone", "a=b", "--idempotency-key", "build-7", code=1).stderr


def test_following_shows_every_pass_attempt_and_subflow_whole_and_in_order(cli, project, tmp_path):
    child = project.workflow({"inner": project.task_node("seq 12000")})
    nodes = {
        "each": {"kind": "loop", "config": {"items": 3, "concurrency": 3}},
        "pass": project.task_node("echo one; printf two"),
        "flaky": {**project.task_node(f"echo try; ! mkdir '{tmp_path}/once'"), "retry": {"attempts": 2}},
        "sub": {"kind": "subflow", "config": {"workflow_id": child}},
    }
    project.workflow(nodes, [body("each", "pass"), *chain("each", "flaky", "sub")], name="ship")
    lines = cli("run", "ship", "--follow").stdout.splitlines()

    def log(place):
        return [line.partition(" | ")[2] for line in lines if line.startswith(f"{place} | ")]

    def told(words):
        (index,) = (index for index, line in enumerate(lines) if line[9:].startswith(words))
        return index

    assert [log(f"each/body[{index}]/pass") for index in range(3)] == [["one", "two"]] * 3
    assert log("flaky")[0] == log("flaky (attempt 2)")[0] == "try"
    assert log("sub/inner") == [str(number) for number in range(1, 12001)]
    assert told("each/body[2]/pass success") < told("each success") < told("flaky failed")
    assert lines.index("sub/inner | 12000") < told("sub/inner success") < told("sub success")

    assert cli("logs", "ship", "each/body[1]/pass").stdout == "one\ntwo\n"
    assert len(cli("logs", "ship", "pass").stdout.splitlines()) == 6
    assert json.loads(cli("logs", "ship", "flaky", "--json").stdout.splitlines()[-1])["attempt"] == 2
    assert 'Did you mean "flaky"?' in cli("logs", "ship", "flakey", code=1).stderr

    reader = cli.spawn("logs", "ship", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    reader.stdout.readline()
    reader.stdout.close()
    assert reader.communicate(timeout=60)[1] == b""


def test_ctrl_c_detaches_and_the_run_goes_on(cli, project, tmp_path):
    nodes = {"work": project.task_node(f"echo began; {until_exists(tmp_path / 'go')}"), "gate": APPROVAL}
    project.workflow(nodes, chain("work", "gate"), name="ship")
    with cli.spawn("run", "ship", "-f", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as follower:
        assert "work | began\n" in follower.stdout
        (tmp_path / "go").touch()
        run_id = project.get("/runs")[0]["id"]
        assert f"    signalbox approve {run_id} gate\n" in follower.stdout
        follower.send_signal(signal.SIGINT)
        said = follower.communicate(timeout=60)[1]
    assert follower.returncode == 130 and "Detached" in said and f"signalbox logs {run_id} --follow" in said
    assert cli.json("approve", run_id, "--follow")["status"] == "success"


def test_stop_takes_a_name_only_when_it_means_one_run(cli, project, monkeypatch):
    monkeypatch.setattr(subjects, "_RECENT", 1)  # So the first run is behind a full page of newer ones.
    workflow_id = project.workflow({"gate": APPROVAL}, name="ship")
    one, other = project.start(workflow_id), project.start(workflow_id)
    assert f"Name one: {other.id}, {one.id}" in cli("stop", "ship", code=1).stderr
    cli("stop", other.id)
    assert "of ship: stopped" in cli("logs", other.id, "--follow", code=1).stdout
    assert cli.json("stop", "ship", "--force")["id"] == one.id and one.ends()["status"] == "stopped"
    assert "Stopped  by admin" in cli("show", one.id).stdout
    assert "no unfinished run" in cli("stop", "ship", code=1).stderr

    task = project.start_task(project.template("sleep 600"))
    cli("stop", f"task:{task.id}")
    assert task.ends()["status"] == "stopped"


def test_rerun_shows_what_it_keeps_and_starts_from_the_failure(cli, project, tmp_path):
    nodes = {"build": project.task_node("echo built"), "deploy": project.task_node(f"! mkdir '{tmp_path}/once'")}
    run = project.run(nodes, chain("build", "deploy"))
    run.ends()
    preview = cli("rerun", run.id, "--dry-run").stdout
    assert "\nbuild\tkeep\t" in preview and "\ndeploy\trun\t" in preview
    assert cli.json("rerun", run.id, "--dry-run", "--from", "build")["kept"] == []
    assert len(project.get("/runs")) == 1
    said = cli("rerun", run.id, "--follow").stdout
    assert f"build success, kept from run {run.id}\n" in said and "built" not in said
    assert f"build\tsuccess\tKept from run {run.id}." in cli("show", project.get("/runs")[0]["id"]).stdout
    assert "build | built" in cli("rerun", run.id, "--all", "--follow").stdout


def test_names_and_ids_find_one_thing_or_say_why_not(server, cli, admin, project, member):
    first, second = (project.workflow({"it": ECHO}, name=name) for name in ("twin", "other"))
    with database(server) as connection:  # An earlier release let two workflows share a name.
        connection.execute(workflows.update().where(workflows.c.id == second).values(name="twin"))
        renamed = func.replace(revisions.c.body, '"other"', '"twin"')
        connection.execute(
            revisions.update().where(revisions.c.workflow_id == second).values(body=renamed, digest="twin")
        )
    assert f"'#{first}' or '#{second}'" in cli("run", "twin", code=1).stderr
    assert 'Did you mean "twin"?' in cli("run", "twine", code=1).stderr
    run_id = cli.json("run", second)["id"]
    assert cli.json("runs", f"#{first}") == []

    guest = member("guest")
    (guest.folder / "signalbox.yaml").touch()  # As `signalbox export > signalbox.yaml` finds it.
    assert "are not unique" in guest("export", code=1).stderr
    assert eventually(lambda: guest("runs", "--status", "success").stdout).split("\t")[:3] == [
        str(run_id),
        "twin",
        "success",
    ]
    assert "lacks the permission" in guest("run", first, code=1).stderr
    elsewhere = admin.new_project()
    assert "is not in the project" in cli("show", run_id, "--project", elsewhere.id, code=1).stderr
    (cli.folder / "signalbox.yaml").write_text(f"keys: {{project: x}}\nproject: {unique('absent')}\n\t")
    assert "Run `signalbox apply`" in cli("runs", code=1).stderr
    (cli.folder / "signalbox.yaml").unlink()
    assert "Say which project" in cli("runs", code=1).stderr
    assert cli.json("show", run_id)["run"]["workflow_name"] == "twin"

    outsider, task = member(None), project.start_task(project.template("true"))
    for handle, noun, number in [(run_id, "run", run_id), (f"task:{task.id}", "task", task.id)]:
        assert outsider("show", handle, code=1).stderr == f"None of your projects has a {noun} with the id {number}.\n"
    refused(admin.request("GET", f"/runs/{2**31 - 1}"), 404, "None of your projects has a run")


def test_the_shell_completes_names_from_the_server(cli, project):
    run = project.run({"first": ECHO}, name="ship", survey_vars=SURVEY)
    project.template("true", name="shine")

    def offered(line, **env):
        words = {"COMP_WORDS": f"signalbox {line}", "COMP_CWORD": str(len(line.split(" ")))}
        return cli(env={"_SIGNALBOX_COMPLETE": "complete_bash", **words, **env}).output.split()

    assert offered("run sh") == ["ship", "shine"]
    assert offered("run ship z") == ["zones=a", "zones=b"]
    assert offered("show ") == [str(run.id), "ship"]
    assert offered(f"logs {run.id} ") == ["first"]
    assert offered("run sh", SIGNALBOX_TOKEN="revoked") == []
