"""Reads Terraform's options, and refuses those that put the state at risk."""

import shlex
from collections.abc import Iterable, Iterator, Mapping

from .settings import MIGRATE, Refused

WITH_VALUE = ("var", "var-file", "target", "target-file", "exclude", "exclude-file", "replace")
_TRUE = ("1", "t", "T", "true", "TRUE", "True")
_NEVER_OFF = {"lock": "state locking is always on", "backend": "the backend says where the state is"}
_NEVER = {
    **dict.fromkeys(("state", "state-out"), 'set "path" in a local backend'),
    **dict.fromkeys(("migrate-state", "force-copy"), f'give "{MIGRATE}" among the template\'s "init" arguments'),
    "chdir": "set the template's directory",
}


def option_name(argument: str) -> str:
    """Go takes one dash or two. Empty for what is no option."""
    return argument.lstrip("-").partition("=")[0] if argument.startswith("-") else ""


def split_command(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The words that name the command, and the rest."""
    words = 2 if arguments[:1] in (["workspace"], ["state"]) else 1
    return arguments[:words], arguments[words:]


def sets_variables(argument: str) -> bool:
    return option_name(argument) in ("var", "var-file")


def joined(arguments: Iterable[str]) -> Iterator[str]:
    """`-var a=1` becomes `-var=a=1`, so that one item is one option."""
    rest = iter(arguments)
    for argument in rest:
        name = option_name(argument)
        yield f"-{name}={next(rest, '')}" if name in WITH_VALUE and "=" not in argument else argument


def from_environment(env: Mapping[str, str], prefix: str = "TF_CLI_ARGS") -> list[str]:
    found = []
    for name, text in env.items():
        if name.startswith(prefix):
            try:
                found += shlex.split(text)
            except ValueError as error:
                raise Refused(f"{name} cannot be split into arguments: {str(error).lower()}.") from error
    return found


def selecting(workspace: str, env: Mapping[str, str]) -> list[str]:
    """The command that selects a workspace, where one is needed.

    The `http` backend has no workspace commands, and Terraform refuses them under TF_WORKSPACE.
    """
    is_needed = workspace != "default" and not env.get("TF_WORKSPACE")
    return ["workspace", "select", "-or-create=true", workspace] if is_needed else []


def check(arguments: Iterable[str]) -> None:
    for argument in arguments:
        name, (_, has_value, value) = option_name(argument), argument.partition("=")
        if name in _NEVER_OFF and has_value and value not in _TRUE:
            raise Refused(f'The argument "{argument}" is refused: {_NEVER_OFF[name]}.')
        if name in _NEVER:
            raise Refused(f'The argument "-{name}" is refused: {_NEVER[name]} instead.')
