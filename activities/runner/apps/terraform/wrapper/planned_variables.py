"""Gives the other commands the variables that `plan` has, in the same order.

OpenTofu needs them wherever it reads state, for its encryption and its backend. Ephemeral ones are not in the plan
file. And `apply` reads `*.tfvars` again, and refuses the plan where one of ours had beaten them.
"""

import json
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from . import options
from .settings import Settings

# Earlier versions, and other commands, refuse the options or have no use for them.
_ACCEPTED_SINCE = {
    "Terraform": {"apply": (1, 10), "init": (1, 15), "state push": (1, 15)},
    "OpenTofu": {
        "apply": (1, 11),
        **dict.fromkeys(("init", "workspace select", "state push", "output", "show"), (1, 8)),
    },
}


def file(settings: Settings) -> Path:
    """The app writes it before `init`. Only `plan` shows what Terragrunt adds, so that writes it again."""
    return Path(settings.job_directory, "planned-variables.json")


def of_plan(arguments: list[str], env: Mapping[str, str]) -> str:
    given = options.joined([*options.from_environment(env, "TF_CLI_ARGS_plan"), *arguments])
    return json.dumps([*filter(options.sets_variables, given)])


def added(settings: Settings, arguments: list[str]) -> list[str]:
    """They follow the command's own variables, and so beat them."""
    command, rest = options.split_command(arguments)
    noted: list[str] = json.loads(file(settings).read_bytes()) if file(settings).exists() else []
    if not (noted and _are_accepted(settings, " ".join(command))):
        return arguments
    given = list(options.joined(rest))
    others = (argument for argument in given if not options.sets_variables(argument))
    return [*command, *filter(options.sets_variables, given), *noted, *others]


def _are_accepted(settings: Settings, command: str) -> bool:
    if not (printed := Path(settings.job_directory, "terraform-version")).exists():
        env = {name: value for name, value in os.environ.items() if not name.startswith("TF_CLI_ARGS")}
        printed.write_bytes(subprocess.run([settings.program, "version"], capture_output=True, env=env).stdout)
    found = re.search(r"(Terraform|OpenTofu) v(\d+)\.(\d+)", printed.read_text())
    if not found or not (since := _ACCEPTED_SINCE[found[1]].get(command)):
        return False
    return (int(found[2]), int(found[3])) >= since
