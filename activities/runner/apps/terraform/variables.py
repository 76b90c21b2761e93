"""Gives a task's variables to Terraform."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from activities.runner.apps.terraform.wrapper.main import CONFIGURATION_SUFFIXES
from activities.runner.apps.terraform.wrapper.secret_variables import FROM_ENVIRONMENT
from activities.runner.job import Job
from activities.runner.session import Session
from temporal_workflows import limits
from temporal_workflows.values.json_values import compact

_DECLARATION = re.compile(r'^\s*variable\s+"?([\w-]+)"?\s*\{', re.MULTILINE)
_COMMENT = re.compile(r"^\s*/\*.*?\*/", re.MULTILINE | re.DOTALL)


def as_environment(job: Job) -> dict[str, str]:
    """Secrets go this way, and other text too, for Terragrunt and the commands that take no `-var`."""
    texts = {name: value for name, value in job.variables.items() if isinstance(value, str)}
    short = {name: text for name, text in texts.items() if len(text.encode()) <= limits.ARGUMENT_BYTES}
    return {f"TF_VAR_{name}": value for name, value in (short | job.secret_variables).items()}


def as_arguments(session: Session, directory: Path) -> list[str]:
    """A file beats `*.tfvars` as `-var` does, but keeps JSON's types and only warns of an undeclared name."""
    variables, secrets = session.job.variables, session.job.secret_variables
    # Surveys, edges and secrets carry a list or an object as text. Only `-var` reads text by the declared type.
    texts = {name: value for name, value in variables.items() if _may_be_structured(value)}
    texts |= {name: FROM_ENVIRONMENT for name, value in secrets.items() if _may_be_structured(value)}
    plain_secrets = {name: value for name, value in secrets.items() if name not in texts}
    files = (
        session.write_file(f"{name}.tfvars.json", compact(values))
        for name, values in (("variables", variables), ("secrets", plain_secrets))
        if values
    )
    declared = set(_declared(session, directory)) if texts else set()
    as_text = (f"-var={name}={text}" for name, text in texts.items() if name in declared)
    return [*(f"-var-file={file}" for file in files), *as_text]


def digests(job: Job) -> dict[str, str]:
    """Of the variables that a plan file holds. Others, such as a provider's credentials, are read again by `apply`."""
    in_env = {name: value for name, value in (job.env | job.secret_env).items() if name.startswith("TF_VAR_")}
    values = job.variables | job.secret_variables | in_env
    return {
        name: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest() for name, value in values.items()
    }


def _may_be_structured(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))


def _declared(session: Session, directory: Path) -> Iterator[str]:
    for path in directory.glob("[!.]*"):
        if not path.name.endswith(CONFIGURATION_SUFFIXES):
            continue
        if path.suffix != ".json":
            yield from _DECLARATION.findall(_COMMENT.sub("", session.read_text(path)))
            continue
        # Terraform reports a broken file better than we could.
        with suppress(ValueError, AttributeError, TypeError):
            blocks = json.loads(session.read(path)).get("variable", [])
            yield from (name for block in (blocks if isinstance(blocks, list) else [blocks]) for name in block)
