"""Gives a task's variables to Terraform."""

import re
from pathlib import Path

from activities.runner.apps.terraform.wrapper.main import CONFIGURATION_SUFFIXES
from activities.runner.job import Job
from activities.runner.session import Session
from temporal_workflows import limits
from temporal_workflows.values.json_values import compact

_DECLARATION = re.compile(r'^\s*variable\s+"?([\w-]+)"?\s*\{', re.MULTILINE)


def as_environment(job: Job) -> dict[str, str]:
    """Secrets go only this way. Other text does too, since OpenTofu reads variables from `init` on."""
    texts = {name: value for name, value in job.variables.items() if isinstance(value, str)}
    short = {name: text for name, text in texts.items() if len(text.encode()) <= limits.ARGUMENT_BYTES}
    return {f"TF_VAR_{name}": value for name, value in (short | job.secret_variables).items()}


def as_arguments(session: Session, directory: Path) -> list[str]:
    """A file beats `*.tfvars` as `-var` does, but keeps JSON's types and only warns of an undeclared name."""
    if not (variables := session.job.variables):
        return []
    file = session.write_file("variables.tfvars.json", compact(variables))
    # Surveys and edges carry a list or an object as text. Only `-var` reads text by the declared type.
    texts = {name: value for name, value in variables.items() if isinstance(value, str) and value[:1] in ("[", "{")}
    declared = _declared(directory) if texts else set()
    return [f"-var-file={file}", *(f"-var={name}={text}" for name, text in texts.items() if name in declared)]


def _declared(directory: Path) -> set[str]:
    files = (path for path in directory.glob("[!.]*") if path.name.endswith(CONFIGURATION_SUFFIXES))
    return {name for path in files for name in _DECLARATION.findall(path.read_text(errors="replace"))}
