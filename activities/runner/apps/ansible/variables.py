"""Writes a task's variables so that Ansible takes each as it is. It evaluates only those of a group with `jinja`."""

import json
import sys
from pathlib import Path
from typing import Any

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


def _as_yaml(variables: dict[str, Any], dumper: type[yaml.SafeDumper]) -> str:
    return yaml.dump(variables, Dumper=dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize)


def variable_files(session: Session) -> list[Path]:
    job = session.job
    details = {**dict.fromkeys(_DETAILS), **session.details}
    evaluated = {name: value for name, value in job.variables.items() if name in job.jinja_variables}
    literal = {name: value for name, value in job.variables.items() if name not in evaluated}
    literal["semaphore_vars"] = {"task_details": details}
    text = (_as_yaml(evaluated, yaml.SafeDumper) if evaluated else "") + _as_yaml(literal, _Dumper)
    files = [session.write_file("variables.yml", text)]
    if job.secret_variables:
        # Not YAML: an error quotes the YAML line that a value came from, cut short, which no mask would match.
        secrets = {name: {"__ansible_unsafe": value} for name, value in job.secret_variables.items()}
        files.append(session.write_file("secrets.json", json.dumps(secrets)))
    return files
