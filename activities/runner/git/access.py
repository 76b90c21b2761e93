"""The environments in which git runs. They offer the repository's key to the repository's host and no other."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping

from activities.runner import ssh
from activities.runner.git import lfs
from activities.runner.git.remote import Remote
from activities.runner.job import Credential, JobFailed
from activities.runner.session import Session

Settings = list[tuple[str, str]]

_CHECKOUT_SETTINGS = (
    # An empty helper drops those of the machine, which could store our password or supply their own.
    ("credential.helper", ""),
    # Nothing may go on in the background while the repository is copied.
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    # For a system on which the supervisor cannot see whether git makes progress.
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "300"),
)
# Hosts that take a token as the password want some name with it. Most take any.
_TOKEN_LOGIN = "x-access-token"
_TOKEN_LOGINS = {"bitbucket.org": "x-token-auth"}

# The remote command is the last argument. Our options go just before it, so that the caller's own come first and win.
_SSH_WRAPPER = """#!/bin/sh
ssh={program}
for command do :; done
case $command in git-upload-* | git-receive-pack* | git-lfs-*) ;; *) exec "$ssh" "$@" ;; esac
case $("$ssh" -G -F none "$@" 2>/dev/null) in *{destination}*) ;; *) exec "$ssh" "$@" ;; esac
left=$#
for argument do
    shift
    [ $((left -= 1)) -gt 0 ] || set -- "$@" {options}
    set -- "$@" "$argument"
done
{variables} exec "$ssh" "$@"
"""


async def git_environment(session: Session, name: str, remote: Remote, credential: Credential | None) -> dict[str, str]:
    """For the runner's own git. Built on the machine's variables and never on the job's, which any group can set."""
    lines, askpass = await _ssh_login(session, name, remote, credential)
    # Any repository may have a submodule over SSH, so ssh is always set up.
    own_host = f'Match originalhost {remote.host.strip("[]")} exec "test %p -eq {remote.port or 22}"'
    config = "\n".join([*([own_host, *lines] if lines else []), "Match all", "BatchMode yes", ssh.ssh_config(session)])
    env = {
        **session.machine.env,
        "HOME": str(session.home),
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GIT_CEILING_DIRECTORIES": str(session.workdir.path),
        "GIT_DEFAULT_REF_FORMAT": "files",
        "GIT_SSH_COMMAND": shlex.join(["ssh", "-F", str(session.write_file(f"git-{name}.ssh_config", config))]),
        "GIT_SSH_VARIANT": "ssh",
        lfs.SKIP: "0" if lfs.is_wanted(session) else "1",
        **askpass,
    }
    settings = [*_CHECKOUT_SETTINGS, *lfs.settings(session), *_http_login(session, name, remote, credential)]
    return env | _as_variables(settings, env)


async def task_variables(session: Session, name: str, remote: Remote, credential: Credential | None) -> dict[str, str]:
    """For any git that the task itself starts: a script's, Terraform's for a module, or Galaxy's for a role.

    Those programs set GIT_SSH_COMMAND as they please, so `ssh` is wrapped on the PATH instead.
    """
    env = _as_variables([*lfs.settings(session), *_http_login(session, name, remote, credential)], session.env)
    path = session.env.get("PATH", os.defpath)
    if remote.scheme == "ssh" and (program := shutil.which("ssh", path=path)):
        lines, askpass = await _ssh_login(session, name, remote, credential)
        lines += [f"UserKnownHostsFile {ssh.config_path(ssh.known_hosts(session))}", "StrictHostKeyChecking accept-new"]
        wrapper = _SSH_WRAPPER.format(
            program=shlex.quote(program),
            destination=_destination_pattern(remote),
            options=shlex.join(f"-o{line}" for line in lines),
            variables=" ".join(f"{variable}={shlex.quote(value)}" for variable, value in askpass.items()),
        )
        (folder := session.workdir.path / "git-ssh").mkdir(exist_ok=True)
        session.write_file(f"{folder.name}/ssh", wrapper, 0o700)
        env["PATH"] = f"{folder}{os.pathsep}{path}"
    return env


def _destination_pattern(remote: Remote) -> str:
    """Matches what `ssh -G` prints for the repository's host."""
    return shlex.quote(f"\nhostname {remote.host.strip('[]').lower()}\nport {int(remote.port or 22)}\n")


def _as_variables(settings: Iterable[tuple[str, str]], env: Mapping[str, str]) -> dict[str, str]:
    """They follow the settings that `env` already has."""
    if not (count := env.get("GIT_CONFIG_COUNT") or "0").isdecimal():
        raise JobFailed("The variable GIT_CONFIG_COUNT must be a number.")
    variables: dict[str, str] = {}
    for number, (key, value) in enumerate(settings, int(count)):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    return variables


def _http_login(session: Session, name: str, remote: Remote, credential: Credential | None) -> Settings:
    if remote.scheme not in ("http", "https") or not (credential and credential.password):
        return []
    answer = f"username={http_user(remote, credential)}\npassword={_password(credential)}\n"
    file = session.write_file(f"git-{name}.credential", answer)
    origin = f"{remote.scheme}://{remote.host}:{remote.port}".removesuffix(":")
    return [(f"credential.{origin}.helper", f'!f() {{ [ "$1" != get ] || cat {shlex.quote(str(file))}; }}; f')]


def http_user(remote: Remote, credential: Credential) -> str:
    return credential.login or remote.user or _TOKEN_LOGINS.get(remote.host.lower(), _TOKEN_LOGIN)


async def _ssh_login(
    session: Session, name: str, remote: Remote, credential: Credential | None
) -> tuple[list[str], dict[str, str]]:
    """The lines of an ssh configuration, and the variables, that log in to the repository's host."""
    if remote.scheme != "ssh" or not credential:
        return [], {}
    user = [f"User {_ssh_user(credential)}"] if credential.login else []
    if not credential.private_key:
        return [*user, "BatchMode no"], ssh.askpass_env(session, _password(credential))
    return [*user, f"IdentityFile {ssh.config_path(await ssh.key_file(session, f'git-{name}', credential))}"], {}


def _ssh_user(credential: Credential) -> str:
    if not re.fullmatch(r"\w[\w.@+-]*", login := credential.login.strip()):
        raise JobFailed("The login of the repository's key is not a user name.")
    return login


def _password(credential: Credential) -> str:
    """A token is often pasted with its line's end."""
    password = credential.password.strip("\r\n")
    if re.search(r"[\r\n\0]", credential.login + password):
        raise JobFailed("The login and the password of the repository's key must each be one line.")
    return password
