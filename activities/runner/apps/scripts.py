"""The apps that run one file and get their variables as arguments."""

import re
import shlex
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from activities.runner import files
from activities.runner.apps.base import App, Program
from activities.runner.job import Job
from activities.runner.session import Session
from activities.runner.sources import inside
from temporal_workflows.values.json_values import as_text

_SHEBANG_BYTES = 4096


@dataclass(frozen=True)
class ScriptApp(App):
    program: str
    suffix: str
    install_hint: str
    env: dict[str, str] = field(default_factory=dict)

    async def run(self, session: Session, root: Path) -> None:
        env = {**self.env, **session.env, **session.job.secret_variables, **_details(session)}
        argv = self.command(session, root)
        hint = self.install_hint if argv[0] == self.program else 'The script names it in its "#!" line.'
        await session.run("script", argv, cwd=root, env=env, install_hint=hint, banner=self.notice(session.job))

    def programs(self, name: str, env: Mapping[str, str], *, has_ssh_key: bool) -> Iterator[Program]:
        yield Program((self.program,), self.install_hint)

    def command(self, session: Session, root: Path) -> list[str]:
        script = self.script(session, root)
        return [*self._interpreter(session, root, script), script, *_arguments(session.job)]

    def notice(self, job: Job) -> str:
        """A line for the top of the log."""
        return ""

    def script(self, session: Session, root: Path) -> str:
        name = session.job.playbook
        if session.job.script is not None:
            return str(session.write_pasted(f"script{self.suffix}", session.job.script))
        # Once it has run, the file may well have moved or removed itself.
        if not session.recall("script"):
            inside(root, name, "script")
        # Bash takes a leading "+" for an option too.
        return f"./{name}" if name.startswith(("-", "+")) else name

    def _interpreter(self, session: Session, root: Path, script: str) -> list[str]:
        """What the `#!` line names. The file is not executed itself, so it needs no permission for that."""
        words = _shebang(session, root / script) or [self.program]
        program, *options = words[1:] if len(words) > 1 and Path(words[0]).name == "env" else words
        # `#!/usr/local/bin/bash` and `#!/usr/bin/env python` were written for a machine that has it there.
        is_own = Path(program).name in (self.program, self.program.removesuffix("3"))
        if is_own and not shutil.which(root / program if "/" in program else program, path=session.env.get("PATH")):
            return [self.program, *options]
        # A plain `env` is left out, so that a failure names the interpreter.
        return words if program.startswith("-") or "=" in program else [program, *options]


class PowerShell(ScriptApp):
    # No other signal makes it run `finally` and `clean` blocks.
    stop_signal = signal.SIGINT

    def command(self, session: Session, root: Path) -> list[str]:
        job = session.job
        return [
            *(self.program, "-NoProfile", "-NonInteractive", "-File", str(Path(__file__).with_name("call.ps1"))),
            str(root / self.script(session, root)),
            *_arguments(job, argument="argument:", variable="variable:"),
            *(f"secret:{name}" for name in job.secret_variables),
        ]


class Pulumi(ScriptApp):
    """Its first argument is one of its commands, such as `up`, and not a file."""

    stop_signal = signal.SIGINT
    _TAKE_CONFIG = ("up", "update", "preview", "pre", "watch")

    async def run(self, session: Session, root: Path) -> None:
        # Its providers must finish what they have begun, and it must then save that in its state.
        session.stops_children = True
        session.excess_grace_seconds = session.job.stop_grace_seconds
        await super().run(session, root)

    def command(self, session: Session, root: Path) -> list[str]:
        job = session.job
        variable = "--config=" if job.playbook in self._TAKE_CONFIG else None
        return [self.program, job.playbook, *_arguments(job, variable=variable)]

    def notice(self, job: Job) -> str:
        if job.playbook in self._TAKE_CONFIG or not job.variables:
            return ""
        return f'"pulumi {job.playbook}" is given no variables, so these are not used: {", ".join(job.variables)}.'


def _arguments(job: Job, argument: str = "", variable: str | None = "") -> list[str]:
    """Each begins with the prefix for its kind. With None for that of variables, they are left out."""
    return [
        *(argument + each for each in job.template_arguments.get("default", ())),
        *(f"{variable}{name}={as_text(value)}" for name, value in job.variables.items() if variable is not None),
        *(argument + each for each in job.task_arguments.get("default", ())),
    ]


def _shebang(session: Session, path: Path) -> list[str]:
    """The words of a file's `#!` line. Python also runs a folder, which has none."""
    line = ""
    with (
        suppress(OSError),
        files.open_to_read(path, None if session.isolation == "none" else session.is_hidden) as file,
    ):
        line = file.readline(_SHEBANG_BYTES).decode("utf-8-sig", errors="replace")
    if not line.startswith("#!"):
        return []
    # `env -S` splits the rest itself, and knows quotes.
    return line[2:].strip().split(maxsplit=1 if re.match(r"#!\s*\S*/env\s+-\w*S", line) else -1)


def _details(session: Session) -> dict[str, str]:
    """As in Semaphore, each value is one line and is quoted for a shell."""
    return {
        f"SEMAPHORE_TASK_DETAILS_{name.upper()}": shlex.quote(re.sub(r"[\x00-\x1f\x7f]+", " ", str(value)))
        for name, value in session.details.items()
        if name != "type" and value not in (None, "")
    }


BASH = ScriptApp("bash", ".sh", "Install the bash package of its system.")
PYTHON = ScriptApp("python3", ".py", "Install the python3 package of its system.", {"PYTHONUNBUFFERED": "1"})
POWERSHELL = PowerShell(
    "pwsh",
    ".ps1",
    "Install PowerShell 7: the powershell package from Microsoft or from conda-forge.",
    {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"},
)
PULUMI = Pulumi("pulumi", "", "Install the Pulumi CLI from pulumi.com.", {"PULUMI_SKIP_UPDATE_CHECK": "true"})
