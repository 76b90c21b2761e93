"""Galaxy requirements, from git repositories on this machine."""

import json

from tests.apps.playbooks import ansible, commit, log_of, play, repository, say, write

INSTALLING = "Starting galaxy"


def role(folder, words):
    return commit(write(folder, {"meta/main.yml": "dependencies: []", "tasks/main.yml": json.dumps([say(words)])}))


def needs(url):
    return json.dumps([{"src": f"git+{url}", "name": "greet"}])


def collection(words):
    about = {"namespace": "acme", "name": "tools", "version": "1.0.0", "readme": "README.md", "authors": ["Acme"]}
    return {"galaxy.yml": json.dumps(about), "playbooks/hello.yml": play(say(words))}


def test_requirements_are_installed_once_for_each_content(project, tmp_path):
    files = {
        "ansible.cfg": "[defaults]\nroles_path = own",
        "own/mine/tasks/main.yml": json.dumps([say("my own role")]),
        "requirements.yml": "---\n# Nothing yet.\n",
        "plays/roles/requirements.yml": needs(role(tmp_path / "first", "the first role")),
        "plays/site.yml": play(roles=["greet", "mine"]),
    }
    source = repository(project, commit(plays := write(tmp_path / "plays", files)))
    template = ansible(project, repository_id=source, playbook="plays/site.yml")

    for task in [project.start_task(template) for _ in range(2)]:
        assert "the first role" in (log := log_of(task)) and "my own role" in log
    assert "the first role" in (log := log_of(project.start_task(template))) and INSTALLING not in log

    commit(write(plays, {"plays/roles/requirements.yml": needs(role(tmp_path / "second", "the second role"))}))
    skipping = project.start_task(template, params={"skip_galaxy_install": True})
    assert "the first role" in (log := log_of(skipping)) and INSTALLING not in log
    assert "the second role" in (log := log_of(project.start_task(template))) and INSTALLING in log


def test_a_collection_from_the_repository_itself_follows_its_commits(project, tmp_path):
    requirements = {"collections": [{"name": "./tools", "type": "dir"}]}
    write(tmp_path, {"collections/requirements.yml": json.dumps(requirements)})
    template = ansible(project, repository_id=repository(project, tmp_path.as_uri()), playbook="acme.tools.hello")
    for words in ("as it was", "as it is"):
        write(tmp_path / "tools", collection(words))
        commit(tmp_path)
        assert words in log_of(project.start_task(template))


def test_a_failed_install_fails_the_task_and_is_not_cached(project, tmp_path):
    files = {"requirements.yml": needs((tmp_path / "late").as_uri()), "site.yml": play(roles=["greet"])}
    source = repository(project, write(tmp_path / "plays", files))
    template = ansible(project, repository_id=source, playbook="site.yml")
    assert "does not appear to be a git repository" in log_of(project.start_task(template), "error")
    role(tmp_path / "late", "here at last")
    assert "here at last" in log_of(project.start_task(template))
