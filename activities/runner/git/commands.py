"""Runs git as the job's own commands, so Stop and timeouts reach it and a restart does not repeat it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from activities.runner.job import JobFailed
from activities.runner.session import Session


class GitFailed(JobFailed):
    """Git itself gave up, as opposed to being stopped."""


@dataclass(frozen=True)
class Git:
    session: Session
    name: str
    env: Mapping[str, str]
    local_files: bool
    """Whether a URL may name a repository on this machine."""

    @property
    def scratch(self) -> Path:
        return self.session.workdir.path / "git" / self.name

    def step_name(self, step: str) -> str:
        return f"git:{self.name}:{step}"

    async def run(self, step: str, cwd: Path, *arguments: str | Path, failure: str | None, banner: str = "") -> str:
        """Returns what git printed. If git fails, the task fails with `failure`, unless that is None."""
        output = self.scratch / f"{step}.out"
        code = await self.session.run(
            self.step_name(step),
            ["git", *arguments],
            cwd=cwd,
            env={**self.env, "GIT_ALLOW_PROTOCOL": "http:https:ssh" + (":file" if self.local_files else "")},
            banner=banner,
            stdout_file=output,
            install_hint="Install the git package of its system.",
            success=None,
            fetches=True,
        )
        if code and failure:
            raise GitFailed(f"{failure} Git gives the cause in the task's log.")
        return self.session.read_text(output)
