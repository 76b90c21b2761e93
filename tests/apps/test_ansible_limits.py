"""A limit that names what the inventory lacks ends the task before it touches a host."""

import json

import pytest

from tests.apps.playbooks import LOCAL, ansible, group, inventory, log_of, play, repository, say, write

HOSTS = f"[web]\nweb1 {LOCAL}\nweb2 {LOCAL}\n[db]\ndb1 {LOCAL}\n[spare]\n"
NAME_HOSTS = play(say("ran on {{ inventory_hostname }}"))
MISSPELT = ["web1", "wbe2"]


def site(project, folder, playbook=NAME_HOSTS, **fields):
    source = repository(project, write(folder, {"site.yml": playbook, "listed": "web1\nwbe2\n", "nobody": "\n"}))
    return ansible(project, repository_id=source, playbook="site.yml", inventory_id=inventory(project, HOSTS), **fields)


def refusal_of(task):
    log = log_of(task, "error")
    assert "PLAY" not in log
    return log


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"task_params": {"limit": MISSPELT}}, "of the inventory: wbe2."),
        ({"arguments": json.dumps(["--limit", "web:!wbe2:bd*"])}, "of the inventory: !wbe2, bd*."),
        ({"arguments": json.dumps(["-l@listed"])}, "of the inventory: wbe2."),
        ({"arguments": json.dumps(["--limit=@nobody"])}, "The limit names no host"),
        ({"arguments": json.dumps(["--limit="])}, "The limit names no host"),
    ],
)
def test_a_templates_limit_is_checked(project, tmp_path, fields, cause):
    assert cause in refusal_of(project.start_task(site(project, tmp_path, **fields)))


def test_the_limit_of_a_task_or_a_node_is_checked(project, tmp_path):
    template = site(project, tmp_path, task_params={"allow_override_limit": True})
    run = project.run({"work": {"template_id": template, "task_params": {"params": {"limit": MISSPELT}}}})
    for task in (project.start_task(template, params={"limit": MISSPELT}), run.task("work")):
        assert "of the inventory: wbe2." in refusal_of(task)


def test_patterns_an_empty_group_and_a_play_for_a_missing_group_are_no_mistakes(project, tmp_path):
    plays = json.dumps([*json.loads(play(say("nobody"), hosts="cache")), *json.loads(NAME_HOSTS)])
    limit = ["web[0]", "~^d.1", "spare", "localhost", "!web2"]
    log = log_of(project.start_task(site(project, tmp_path, plays, task_params={"limit": limit})))
    assert [host for host in ("web1", "web2", "db1") if f"ran on {host}" in log] == ["web1", "db1"]


def test_the_check_can_be_turned_off_for_hosts_that_the_play_adds(project, tmp_path):
    plays = json.dumps([*json.loads(play({"add_host": {"name": "new"}})), *json.loads(NAME_HOSTS)])
    off = group(project, env={"SIGNALBOX_CHECK_LIMIT": "false"})
    template = site(project, tmp_path, plays, task_params={"limit": ["web1", "new"]}, **off)
    assert "ran on new" in log_of(project.start_task(template))
