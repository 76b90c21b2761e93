"""Writes a task's variables so that Ansible takes each as it is, and evaluates none as Jinja."""

import json
import sys
from pathlib import Path

import yaml

from activities.runner.session import Session

_TEXT = "tag:yaml.org,2002:str"
# Semaphore always gives these, so playbooks read them without a default.
_DETAILS = (
    *("id", "username", "url", "message", "commit_hash", "commit_message"),
    *("inventory_id", "inventory_name", "repository_id", "repository_name"),
)


class _Dumper(yaml.SafeDumper):
    pass


def _literal(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """Ansible 2.19 guesses the type of an `!unsafe` scalar, quoted or not, so "1.10" must go without the tag."""
    looks_like = dumper.resolve(yaml.ScalarNode, text, (True, False))
    return dumper.represent_scalar("!unsafe" if looks_like == _TEXT else _TEXT, text, style='"')


_Dumper.add_representer(str, _literal)


def variable_files(session: Session) -> list[Path]:
    job = session.job
    details = {**dict.fromkeys(_DETAILS), **session.details}
    variables = {**job.variables, "semaphore_vars": {"task_details": details}}
    text = yaml.dump(variables, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize)
    files = [session.write_file("variables.yml", text)]
    if job.secret_variables:
        # Not YAML: an error quotes the YAML line that a value came from, cut short, which no mask would match.
        secrets = {name: {"__ansible_unsafe": value} for name, value in job.secret_variables.items()}
        files.append(session.write_file("secrets.json", json.dumps(secrets)))
    return files
