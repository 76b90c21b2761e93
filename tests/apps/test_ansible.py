"""How `ansible-playbook` is called, and the ways in which it must not succeed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.apps.playbooks import (
    HERE,
    LOCAL,
    ansible,
    commit,
    group,
    in_workflow,
    inventory,
    log_of,
    outputs_of,
    password_key,
    play,
    repository,
    say,
    stats,
    write,
)

THREE_HOSTS = f"[web]\nweb1 {LOCAL}\nweb2 {LOCAL}\n[db]\ndb1 {LOCAL}\n"
NAME_HOSTS = play(say("ran on {{ inventory_hostname }}"))
VALUES = {
    "jinja": "{{ 6 * 7 }}",
    "statement": "{% if true %}yes{% endif %}",
    "header": "#jinja2:variable_start_string:'[%',variable_end_string:'%]'\n[% 6 * 7 %]",
    "nested": {"{{ key }}": ["{{ lookup('pipe', 'id') }}", {"deep": "{{ missing }}"}], "<<": {"a": 1}, "1": "one"},
    "marker": {"__ansible_vault": "only a key"},
    "text_like_others": ["1.10", "007", "0x1F", "1:30", "yes", "null", "~", "", "=", "2024-01-01", "1e3", "[1]"],
    "numbers": [3, -1.5, 1e20, 1e-7, 12345678901234567890123],
    "others": [True, False, None, [], {}],
    "awkward": ' wörld 😀 "quoted" \\n\n\ttabbed\u2028\x85 ',
}


def test_values_arrive_as_they_are_and_none_is_evaluated(project):
    script = play(stats(**{name: f"{{{{ {name} }}}}" for name in VALUES}))
    assert outputs_of(in_workflow(project, ansible(project, script, **group(project, VALUES, jinja=False)))) == VALUES


def test_a_play_from_git_is_told_about_its_task(project, tmp_path):
    url = commit(write(tmp_path, {"plays/site.yml": play(stats(details="{{ semaphore_vars.task_details }}"))}))
    source = repository(project, url)
    task = in_workflow(project, ansible(project, repository_id=source, playbook="plays/site.yml"))
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=tmp_path, text=True).strip()
    expected = {"id": task.id, "username": "admin", "commit_hash": head, "repository_id": source, "message": None}
    assert expected.items() <= outputs_of(task)["details"].items()


def test_limit_tags_check_diff_verbosity_and_arguments_apply(project, tmp_path):
    script = play(
        say("{{ inventory_hostname }} {{ who }} {{ ansible_check_mode }} {{ ansible_verbosity }}", tags="wanted"),
        {"copy": {"content": "new line\n", "dest": str(tmp_path / "made")}, "tags": "wanted", "run_once": True},
        {"fail": {}, "tags": ["wanted", "--skipped"]},
        {"fail": {}, "tags": "other"},
    )
    template = ansible(
        project,
        script,
        inventory_id=inventory(project, THREE_HOSTS),
        arguments='["-e", "who=template"]',
        allow_override_args_in_task=True,
        task_params={"tags": ["wanted"], "skip_tags": ["--skipped"], "allow_override_limit": True, "allow_debug": True},
    )
    params = {"limit": ["web1", "db"], "dry_run": True, "diff": True, "debug": True, "debug_level": 2}
    log = log_of(project.start_task(template, params=params, arguments='["-e", "who=task"]'))
    assert [host for host in ("web1", "web2", "db1") if f"{host} task True 2" in log] == ["web1", "db1"]
    assert "+new line" in log
    assert not (tmp_path / "made").exists()


def test_a_yaml_inventory(project):
    hosts = inventory(project, "all:\n  hosts:\n    from-yaml:\n", type="static-yaml")
    assert "ran on from-yaml" in log_of(project.start_task(ansible(project, NAME_HOSTS, inventory_id=hosts)))


@pytest.mark.parametrize("heading", ["", "[web]\r\n"])
def test_an_inventory_and_a_play_pasted_on_windows(project, heading):
    hosts = inventory(project, f"\ufeff{heading}{HERE}\r\n")
    template = ansible(project, "\ufeff" + NAME_HOSTS.replace("\n", "\r\n"), inventory_id=hosts)
    assert '"ran on here"' in log_of(project.start_task(template))


def test_a_file_inventory_in_another_repository_brings_its_variables(project, tmp_path):
    plays = commit(write(tmp_path / "plays", {"site.yml": play(say("{{ colour }}")), "live/hosts": "wrong"}))
    hosts = commit(write(tmp_path / "hosts", {"live/hosts": HERE, "live/group_vars/all.yml": "colour: turquoise"}))
    listed = inventory(project, "live/hosts", type="file", repository_id=repository(project, hosts))
    template = ansible(project, repository_id=repository(project, plays), playbook="site.yml", inventory_id=listed)
    assert "turquoise" in log_of(project.start_task(template))


def test_the_working_directory_chooses_the_configuration_and_paths_start_at_the_root(project, tmp_path):
    files = {
        "hosts": HERE,
        "ops/ansible.cfg": "[defaults]\nroles_path = shared",
        "ops/shared/greet/tasks/main.yml": json.dumps([say("in {{ lookup('env', 'PWD') }}")]),
        "plays/site.yml": play(roles=["greet"]),
    }
    template = ansible(
        project,
        repository_id=repository(project, write(tmp_path, files)),
        playbook="plays/site.yml",
        working_directory="ops",
        inventory_id=inventory(project, "hosts", type="file"),
    )
    assert f"in {tmp_path.resolve()}/ops" in log_of(project.start_task(template))


def test_an_inline_play_finds_the_roles_of_its_repository(project, tmp_path):
    source = repository(project, write(tmp_path, {"roles/greet/tasks/main.yml": json.dumps([say("from the role")])}))
    assert "from the role" in log_of(project.start_task(ansible(project, play(roles=["greet"]), repository_id=source)))


@pytest.mark.parametrize(
    ("hosts", "fields", "cause"),
    [
        ({"text": "[unclosed\nweb1"}, {}, "Completely failed to parse inventory"),
        ({"text": "all: [", "type": "static-yaml"}, {}, "Completely failed to parse inventory"),
        ({"text": "gone", "type": "file"}, {}, 'The inventory "gone" does not exist'),
        ({"text": ""}, {}, "no play matched any host"),
        ({}, {"task_params": {"limit": ["--version"]}}, "no hosts to target"),
        ({}, {"task_params": {"limit": [" ", ""]}}, "The limit names no host"),
        ({}, {"task_params": {"limit": ["here:@../outside"]}}, "leads outside the repository"),
        ({"text": THREE_HOSTS}, {"playbook": "web.yml", "task_params": {"limit": ["db"]}}, "no play matched any host"),
        ({}, {"playbook": "gone.yml"}, 'The playbook "gone.yml" does not exist'),
        ({}, {"playbook": "fails.yml"}, "ansible-playbook exited with code 2"),
        ({}, {"working_directory": "site.yml"}, "is not a folder"),
        ({}, {"vaults": [{"type": "script", "script": "site.yml"}]}, "is not executable"),
    ],
)
def test_what_cannot_run_fails_with_its_cause(project, tmp_path, hosts, fields, cause):
    files = {"site.yml": NAME_HOSTS, "web.yml": play(say("ran on web"), hosts="web"), "fails.yml": play({"fail": {}})}
    source = repository(project, write(tmp_path, files))
    fields = {"playbook": "site.yml", "repository_id": source, "inventory_id": inventory(project, **hosts), **fields}
    log = log_of(project.start_task(ansible(project, **fields)), "error")
    assert cause in log
    assert '"msg": "ran on' not in log


def test_a_play_for_localhost_needs_no_hosts(project):
    template = ansible(project, play(say("alone"), hosts="localhost"), inventory_id=inventory(project, ""))
    assert "alone" in log_of(project.start_task(template))


def test_a_missing_ansible_says_how_to_install_it(project, tmp_path):
    task = project.start_task(ansible(project, NAME_HOSTS, **group(project, env={"PATH": str(tmp_path)})))
    assert '"ansible-playbook" is not installed' in (log := log_of(task, "error"))
    assert "ansible-core" in log


def encrypt(folder, label, password, *names):
    (password_file := folder / "password").write_text(password)
    command = [Path(sys.executable).with_name("ansible-vault"), "encrypt", f"--vault-id={label}@password", *names]
    subprocess.run(command, check=True, capture_output=True, input=b"", cwd=folder, env={"HOME": str(folder)})
    password_file.unlink()


def test_vaults_open_with_a_password_and_with_a_script_and_what_they_hold_is_masked(project, tmp_path):
    values = "{{ [first, second.deep[0], inline, extra, of_host, lookup('file', 'late'), short, ssh] | join(', ') }}"
    tasks = say(values), stats(leak="{{ first }}", size="{{ first | length }}")
    files = {
        "site.yml": play(*tasks, vars_files=["first.yml", "second.yml", "inline.yml"]),
        "first.yml": "first: s3cret apples\nshort: pw5ch\nssh: 22",
        "second.yml": "second:\n  deep: ['s3cret \"pears\"']",
        "inline": "s3cret inline",
        "extra.yml": "extra: s3cret extra",
        "hosts": f"{HERE} of_host=s3cret-host",
        "late": "s3cret late",
        "vault-client": '#!/bin/sh\necho "password of $2"',
    }
    write(tmp_path, files)
    encrypt(tmp_path, "default", "a stored password", "first.yml", "inline", "extra.yml", "hosts", "late")
    encrypt(tmp_path, "live", "password of live", "second.yml")
    write(tmp_path, {"inline.yml": "inline: !vault " + json.dumps((tmp_path / "inline").read_text())})
    vaults = [
        {"type": "password", "vault_key_id": password_key(project, "a stored password")},
        {"type": "script", "name": "live", "script": "vault-client"},
    ]
    template = ansible(
        project,
        repository_id=repository(project, tmp_path),
        inventory_id=inventory(project, "hosts", type="file"),
        playbook="site.yml",
        arguments='["-e", "@extra.yml"]',
        vaults=vaults,
    )
    task = in_workflow(project, template)
    assert "********, " * 7 + "22" in (log := log_of(task)) and "s3cret" not in log
    assert json.loads(task.get()["artifacts"]) == {"values": {"size": 13}, "skipped": {"leak": "sensitive"}}


def test_a_large_vault_is_masked_and_one_past_the_limit_is_refused(project, tmp_path):
    files = {
        "site.yml": play(say("{{ many[-1] }} {{ lookup('file', 'binary') | b64encode }}"), vars_files=["large.yml"]),
        "large.yml": "many:\n" + "".join(f"- s3cret value {number:040}\n" for number in range(6000)),
        "huge.yml": f"huge: {'s3cret ' * 1_200_000}",
    }
    (write(tmp_path, files) / "binary").write_bytes(b"\xff\xfe a binary key")
    encrypt(tmp_path, "default", "a password", "large.yml", "huge.yml", "binary")
    vaults = [{"vault_key_id": password_key(project, "a password")}]
    fields = {"repository_id": repository(project, tmp_path), "playbook": "site.yml", "vaults": vaults}
    large = project.start_task(ansible(project, **fields))
    huge = project.start_task(ansible(project, **fields, arguments='["-e", "@huge.yml"]'))
    assert '"******** ********' in (log := log_of(large)) and "s3cret" not in log
    assert "more than 8 MB of text" in (log := log_of(huge, "error")) and "PLAY" not in log
