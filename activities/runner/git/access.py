"""The environment of our git commands. It offers the repository's key to the repository's host and no other."""

import re
import shlex

from activities.runner import ssh
from activities.runner.git.remote import Remote
from activities.runner.job import Credential, JobFailed
from activities.runner.session import Session

_SETTINGS = (
    # An empty helper drops those of the machine, which could store our password or supply their own.
    ("credential.helper", ""),
    # Nothing may go on in the background while the repository is copied.
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    # For a system on which the supervisor cannot see whether git makes progress.
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "300"),
)
_HELPER = """!f() { printf 'username=%s\\npassword=%s\\n' "$SIGNALBOX_GIT_LOGIN" "$SIGNALBOX_GIT_PASSWORD"; }; f"""
# Hosts that take a token as the password want some name with it.
_TOKEN_LOGIN = "x-access-token"


async def git_environment(session: Session, name: str, remote: Remote, credential: Credential | None) -> dict[str, str]:
    """Built on the machine's variables and never on the job's, which any variable group can set."""
    env = {
        **session.machine.env,
        "HOME": str(session.home),
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GIT_CEILING_DIRECTORIES": str(session.workdir.path),
        "GIT_DEFAULT_REF_FORMAT": "files",
        **await _ssh_variables(session, name, remote, credential),
    }
    settings = list(_SETTINGS)
    if remote.scheme in ("http", "https") and credential and credential.password:
        origin = f"{remote.scheme}://{remote.host}:{remote.port}".removesuffix(":")
        settings.append((f"credential.{origin}.helper", _HELPER))
        env["SIGNALBOX_GIT_LOGIN"] = credential.login or remote.user or _TOKEN_LOGIN
        env["SIGNALBOX_GIT_PASSWORD"] = _password(credential)
    for number, (key, value) in enumerate(settings, int(env.get("GIT_CONFIG_COUNT") or 0)):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    return env


async def _ssh_variables(session: Session, name: str, remote: Remote, credential: Credential | None) -> dict[str, str]:
    """Any repository may have a submodule over SSH, so these are always set."""
    lines, env = [], {}
    if remote.scheme == "ssh" and credential:
        lines.append(f'Match originalhost {remote.host.strip("[]")} exec "test %p -eq {remote.port or 22}"')
        if credential.login:
            lines.append(f"User {_ssh_login(credential)}")
        if credential.private_key:
            lines.append(f"IdentityFile {ssh.config_path(await ssh.key_file(session, f'git-{name}', credential))}")
        else:
            lines.append("BatchMode no")
            env = ssh.askpass_env(session, _password(credential))
    config = "\n".join([*lines, "Match all", "BatchMode yes", ssh.ssh_config(session)])
    command = ["ssh", "-F", str(session.write_file(f"git-{name}.ssh_config", config))]
    return {**env, "GIT_SSH_COMMAND": shlex.join(command), "GIT_SSH_VARIANT": "ssh"}


def _ssh_login(credential: Credential) -> str:
    if not re.fullmatch(r"\w[\w.@+-]*", login := credential.login.strip()):
        raise JobFailed("The login of the repository's key is not a user name.")
    return login


def _password(credential: Credential) -> str:
    """A token is often pasted with its line's end."""
    password = credential.password.strip("\r\n")
    if re.search(r"[\r\n\0]", credential.login + password):
        raise JobFailed("The login and the password of the repository's key must each be one line.")
    return password
