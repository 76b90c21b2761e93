"""Repositories, plays and templates for the tests of Ansible and of the script apps."""

import json
import sys
from textwrap import dedent

from tests.support.client import unique
from tests.support.git import Repository, add_repository

LOCAL = f"ansible_connection=local ansible_python_interpreter={sys.executable}"
HERE = f"here {LOCAL}"


def write(folder, files):
    """A file that begins with `#!` is made executable."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
    return folder


def commit(folder):
    """Commits all that is in the folder, and returns its URL."""
    (made := Repository(folder)).commit({})
    return made.url


def repository(project, url):
    return add_repository(project, str(url))


def inventory(project, text=HERE, **fields):
    return project.post("/inventory", {"name": unique("inventory"), "inventory": text, **fields})["id"]


def password_key(project, password, login=""):
    body = {"name": unique("key"), "type": "login_password", "login_password": {"login": login, "password": password}}
    return project.post("/keys", body)["id"]


def group(project, variables=None, env=None, secrets=(), **fields):
    """A template's fields for one variable group. A secret is (type, name, value)."""
    body = {"name": unique("group"), "json": json.dumps(variables or {}), "env": json.dumps(env or {}), **fields}
    body["secrets"] = [{"type": kind, "name": name, "secret": value} for kind, name, value in secrets]
    return {"environment_ids": [project.post("/environment", body)["id"]]}


def play(*tasks, hosts="all", **fields):
    """JSON is YAML."""
    return json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": tasks, **fields}], indent=1)


def say(text, **fields):
    return {"debug": {"msg": text}, **fields}


def stats(**data):
    return {"set_stats": {"data": data}, "run_once": True}


def ansible(project, script=None, **fields):
    """An Ansible template, by default for one local host."""
    fields["inventory_id"] = fields.get("inventory_id") or inventory(project)
    return project.template(script, app="ansible", **fields)


def in_workflow(project, template_id):
    return project.run({"work": {"template_id": template_id}}).task("work")


def log_of(task, status="success"):
    task.reaches(status)
    return task.log()


def outputs_of(task):
    task.reaches("success")
    return task.outputs()
