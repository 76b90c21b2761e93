import re
import shlex

from tests.rest.helpers import APPROVAL
from tests.support.client import chain
from tests.support.git import Repository, script_template
from tests.support.terraform import plan_output
from tests.support.waiting import eventually

ON_A_TERMINAL = {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "200"}
NASTY = "[red]a[/b]\x1b[2J\x1b]0;title\x07\x9b1A\x08\u202e:smile:"


def test_show_says_what_failed_why_and_what_to_type(cli, project, tmp_path):
    repository = Repository(tmp_path / "ops")
    repository.commit({"run.sh": "seq 100; echo disk full >&2; exit 4"}, "Fill the disk")
    nodes = {
        "each": {"kind": "loop", "config": {"items": 1}},
        "deploy": {"template_id": script_template(project, repository.url, name="rollout")},
        "after": APPROVAL,
    }
    edges = [("each", "deploy", {"branch": "body"}), ("each", "after")]
    run = project.run(nodes, edges, {"region": "far north"}, name="ship", survey_vars=[{"name": "region"}])
    run.ends()

    said = cli("show", run.id).stdout
    assert said.startswith(f"Run {run.id} of ship: failed after ") and said.count("Failed: ") == 1
    for words in (
        "by admin (api)",
        "region='far north'",
        'after\tskipped\tIt needed "each" to succeed',
        "Failed: each/body[0]/deploy\n",
        '"rollout", exit code 4',
        f"Commit {repository.head[:12]} Fill the disk",
        "    | 100\n    | disk full\n",
        f"signalbox rerun {run.id}",
    ):
        assert words in said
    assert "| 50\n" not in said

    shown = cli.json("show", "ship")
    assert shown["failures"][0]["task"]["commit_hash"] == repository.head
    assert "\n50\n" in cli(*shlex.split(shown["next"][0])[1:]).stdout
    assert cli("runs").stdout.endswith("\tadmin\teach/body[0]/deploy\t\n")
    assert re.search(r"RUN.*WORKFLOW.*\n\d+ +ship +", cli("runs", env=ON_A_TERMINAL).stdout)


def test_no_text_steers_the_terminal_or_is_read_as_markup(cli, project):
    script = r"printf '\033[31mred\033[8m\033[2J\033]52;c;eA==\a\b\302\233[b]\rover\033\n'; exit 1"
    nodes = {"gate": {**APPROVAL, "approval_message": "Ship {{inputs.text}}?"}, "work": project.task_node(script)}
    options = {"name": "[red]a[/b]\u202e", "survey_vars": [{"name": "text"}]}
    run = project.run(nodes, chain("gate", "work"), {"text": NASTY}, **options)
    run.reaches("gate", "waiting")

    def check(*arguments, **options):
        said = cli(*arguments, env=ON_A_TERMINAL, **options).output
        plain = re.sub(r"\x1b\[(0|1|2|3[0-7]|1;3[0-7])m", "", said)
        assert "[red]a[/b]" in plain and all(line.isprintable() for line in plain.split("\n")), repr(said)
        return said

    check("approvals")
    check("runs")
    assert ":smile:" in check("show", run.id)
    assert "work | \x1b[31mred" in check("approve", run.id, "--comment", NASTY, "--follow", code=1)
    check("show", run.id)
    check("approve", run.id, code=1)
    assert cli("logs", run.id).stdout.startswith("red\\x08\\x9b[b]\nover\\x1b\n")
    assert "\x1b" not in cli("logs", run.id, env={**ON_A_TERMINAL, "NO_COLOR": "1"}).stdout
    assert cli("show", run.id, "--json").stdout.isascii()


def test_approve_shows_what_is_asked_and_how_many_more_are_needed(cli, project, member):
    ana, ben = member("task_runner"), member("task_runner")
    policy = {"approvers": [ana.username, ben.username], "quorum": 2}
    gate = {**APPROVAL, "approval_message": "Ship it?\nPlan: 1 to add", "config": policy}
    run = project.run({"gate": gate}, name="ship")
    run.reaches("gate", "waiting")

    assert ana("approvals").stdout.startswith(f"{run.id}\tgate\t") and cli.json("approvals", "-p", project.id) == []
    assert "Only its approvers" in cli("approve", run.id, code=1).stderr
    said = ana("approve", "ship", "-m", "Looks fine").stdout
    assert "by admin" in said and "    > Ship it?\n    > Plan: 1 to add\n" in said
    assert said.endswith(f"Your approval is counted. It needs 1 more approval, from: {ben.username}.\n")
    assert ana.json("approvals") == [] and "Looks fine" in cli("show", run.id).stdout
    assert ben("approve", run.id).stdout.endswith("Approved.\n") and run.ends()["status"] == "success"
    assert f"{ben.username} approved it" in ana("reject", run.id, code=1).stderr


def test_one_of_several_approvals_is_named_by_its_path_through_subflows(cli, project):
    child = project.workflow({"gate": APPROVAL})
    nodes = {
        "each": {"kind": "loop", "config": {"items": 2, "concurrency": 2, "on_error": "continue"}},
        "sub": {"kind": "subflow", "config": {"workflow_id": child}},
    }
    run = project.run(nodes, [("each", "sub", {"branch": "body"})])
    eventually(lambda: len(cli.json("show", run.id)["waiting"]) == 2)
    assert ": waiting for approval, " in cli("show", run.id).stdout.splitlines()[0]
    assert [line.split("\t")[-1] for line in cli("runs").stdout.splitlines()] == ["approval"] * 3
    assert "\n  each/body[1]/sub/gate" in cli("approve", run.id, "gate", code=1).stderr
    assert cli.json("reject", run.id, "each/body[1]/sub/gate")["status"] == "rejected"
    cli("approve", run.id)
    run.ends()
    assert [step["place"] for step in cli.json("show", run.id)["failures"]] == ["each/body[1]/sub/gate"]


def test_on_a_terminal_a_person_is_asked_first(cli, project):
    run = project.run({"gate": APPROVAL})
    run.reaches("gate", "waiting")
    assert cli.answer("approve", run.id, typing="n\n") == 1 and run.statuses() == {"gate": "waiting"}
    assert cli.answer("approve", run.id, typing="y\n") == 0 and run.ends()["status"] == "success"


def test_a_long_plan_has_its_summary_in_the_list_and_again_above_the_question(project, member):
    ana, totals = member("task_runner"), "Plan: 0 to add, 150 to change, 1 to destroy."
    run = project.run({"gate": {**APPROVAL, "approval_message": f"Ship it?\n{plan_output(150, 1)}"}})
    run.reaches("gate", "waiting")
    assert f"Ship it? […] {totals}" in ana("approvals").stdout
    summary = f"    > {totals}\n    > To destroy or replace: 1\n    >   - destroy aws_instance.web[150]\n"
    before, details, after = ana("approve", run.id).stdout.split(summary)
    assert before.endswith("Ship it?\n") and "cut here" in details and len(after.splitlines()) < 5
