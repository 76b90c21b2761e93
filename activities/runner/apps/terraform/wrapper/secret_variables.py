"""Gives a secret as `-var`, the one form that beats `*.tfvars` and is also read by its variable's declared type.

Every user of the machine could read an argument, so the option goes in `TF_CLI_ARGS_<command>`.
"""

import os
import shlex

from . import options

FROM_ENVIRONMENT = "<signalbox: the value of its TF_VAR>"
"""Stands for the secret in a `-var` option, wherever that is shown or kept."""


def filled_in(arguments: list[str]) -> tuple[list[str], dict[str, str] | None]:
    """The arguments and the environment for the real program. All variables move, since their order decides."""
    if not any(argument.endswith(f"={FROM_ENVIRONMENT}") for argument in arguments):
        return arguments, None
    given = list(options.joined(arguments))
    moved = shlex.join(_filled(argument) for argument in given if options.sets_variables(argument))
    name = "_".join(["TF_CLI_ARGS", *options.split_command(arguments)[0]])
    env = {**os.environ, name: f"{os.environ.get(name, '')} {moved}".lstrip()}
    return [argument for argument in given if not options.sets_variables(argument)], env


def _filled(argument: str) -> str:
    name, _, value = argument.removeprefix("-var=").partition("=")
    return f"-var={name}={os.environ[f'TF_VAR_{name}']}" if value == FROM_ENVIRONMENT else argument
