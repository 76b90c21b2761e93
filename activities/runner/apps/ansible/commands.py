"""Runs Ansible's programs, each with an SSH agent and connections that last only as long as it does."""

import asyncio
import hashlib
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from activities.runner.apps.ansible import launch
from activities.runner.apps.ansible.ssh_settings import ssh_env
from activities.runner.job import Credential, JobFailed
from activities.runner.session import Session, failure_of, not_installed
from activities.runner.ssh import INSTALL_SSH, key_file

INSTALL_ANSIBLE = 'Install it with `pip install "signalbox[ansible]"`, or the ansible-core package of its system.'
# A socket's path holds about 100 bytes, of which ssh's own name for it takes up to 57.
_LONGEST_TEMP_FOLDER = 22


class Commands:
    def __init__(self, session: Session) -> None:
        self._session = session

    async def identity(self, purpose: str, key: Credential | None) -> str:
        """The file of an SSH key, or nothing for any other kind."""
        return str(await key_file(self._session, purpose, key)) if key and key.private_key else ""

    async def run(
        self,
        name: str,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        identity: str,
        stdout_file: Path | None = None,
    ) -> None:
        session = self._session
        if session.recall(name):
            await self.recall(name, argv[0])
            return
        _require(argv[0], env, "Install the git package of its system." if argv[0] == "git" else INSTALL_ANSIBLE)
        # An agent or a connection whose socket an isolated task could reach would lend it this one's login.
        uses_sockets = session.isolation == "namespaces" or session.machine.policy.means == "none"
        if agent_key := identity if uses_sockets else "":
            _require("ssh-agent", env, INSTALL_SSH)
        (sockets := self._socket_folder(name)).mkdir(0o700, exist_ok=True)
        wrapper = [sys.executable, "-I", "-S", launch.__file__, str(sockets), agent_key]
        env = {**env, **ssh_env(session, env, sockets, identity, shares_connections=uses_sockets)}
        await self._finish(name, argv[0], [*wrapper, *argv], cwd, env, stdout_file)

    async def recall(self, name: str, program: str) -> None:
        """End as a command did that was launched before a restart."""
        await self._finish(name, program, [program], self._session.home, {})

    async def _finish(
        self,
        name: str,
        program: str,
        argv: list[str],
        cwd: Path,
        env: Mapping[str, str],
        stdout_file: Path | None = None,
    ) -> None:
        sockets = self._socket_folder(name)
        fetches = program != "ansible-playbook"
        try:
            code = await self._session.run(
                name,
                argv,
                cwd=cwd,
                env=env,
                install_hint=INSTALL_ANSIBLE,
                stdout_file=stdout_file,
                private=sockets,
                success=None,
                fetches=fetches,
            )
        except JobFailed:
            await _remove(sockets)
            raise
        await _remove(sockets)
        if code:
            raise failure_of(program, code)

    def _socket_folder(self, name: str) -> Path:
        """Not in the job's directory, whose path may be too long for a socket."""
        parent = tempfile.gettempdir()
        # The job's key is random, so nobody can make the folder first.
        unique = hashlib.sha256(f"{self._session.job.key} {name}".encode()).hexdigest()[:10]
        return Path(parent if len(parent) <= _LONGEST_TEMP_FOLDER else "/tmp", f"sb-{unique}")


async def _remove(sockets: Path) -> None:
    """The wrapper closes the connections itself, unless it is killed or never starts."""
    await asyncio.to_thread(launch.close_connections, str(sockets))


def _require(program: str, env: Mapping[str, str], hint: str) -> None:
    if not shutil.which(program, path=env.get("PATH")):
        raise not_installed(program, hint)
