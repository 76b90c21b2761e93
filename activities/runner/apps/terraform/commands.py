"""Runs a task's commands through the wrapper, each task with a `.terraform` and a cache of its own."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from activities.runner.apps.terraform import variables
from activities.runner.apps.terraform.arguments import migrates_state
from activities.runner.apps.terraform.wrapper.places import template_notes
from activities.runner.apps.terraform.wrapper.settings import STDOUT_VARIABLE, Refused, Settings
from activities.runner.job import JobFailed
from activities.runner.session import Session, not_installed
from activities.runner.sources import inside

_PACKAGES = {"terraform": "terraform", "tofu": "opentofu", "terragrunt": "terragrunt"}
_START_WRAPPER = "import sys; sys.path.append(sys.argv.pop(1)); from wrapper.main import main; sys.exit(main())"
_OTHER_UNITS = ("TG_ALL", "TG_GRAPH", "TG_FILTER", "TG_FILTER_AFFECTED", "TG_WORKING_DIR", "TG_CONFIG")


class Commands:
    def __init__(self, session: Session, root: Path) -> None:
        self._session, self._app = session, session.job.app
        self.env = {"CHECKPOINT_DISABLE": "1", **session.env, **variables.as_environment(session.job)}
        self.env |= {"TF_IN_AUTOMATION": "1", "TF_INPUT": "0"}
        self.settings = self._settings(root.resolve())
        self._prefix: list[str | Path] = [self._write_wrapper()]
        if self._app == "terragrunt":
            self._use_terragrunt()
        else:
            self.env["TF_DATA_DIR"] = str(self.file("terraform-data"))

    def file(self, name: str) -> Path:
        return Path(self.settings.job_directory, name)

    async def run(self, name: str, arguments: Sequence[str], success: Sequence[int] = (0,)) -> int:
        return await self._run(name, arguments, self.env, success)

    async def read(self, name: str, arguments: Sequence[str]) -> None:
        """The standard output goes to `file(name)`, and never to the log."""
        await self._run(name, arguments, {**self.env, STDOUT_VARIABLE: str(self.file(name))}, (0,))

    async def _run(self, name: str, arguments: Sequence[str], env: dict[str, str], success: Sequence[int]) -> int:
        argv, cwd = [*self._prefix, *arguments], self.settings.unit
        try:
            return await self._session.run(
                name,
                argv,
                cwd=cwd,
                env=env,
                success=success,
                install_hint=install_hint(self._app),
                fetches=name == "init",
            )
        except JobFailed as failed:
            if failed.reason == "failed" and self.settings.refusal_file.exists():
                raise Refused(self._session.read_text(self.settings.refusal_file)) from failed
            raise

    def _settings(self, root: Path) -> Settings:
        session, job = self._session, self._session.job
        assert job.source, "A template of this family has a repository."
        unit = inside(root, job.playbook, "directory").resolve()
        if not unit.is_dir():
            raise JobFailed(f'"{job.playbook}" is a file. Name the directory that holds the configuration.')
        kept = session.machine.directory / f"terraform/project-{job.project_id}/repository-{job.source.repository_id}"
        kept.mkdir(parents=True, exist_ok=True)
        used = {notes.parents[2] for notes in kept.parent.glob(f"repository-*/{template_notes(job.template_id)}/*")}
        return Settings(
            program=self._find(self._engine()),
            job_directory=str(session.workdir.path.resolve()),
            root=str(root),
            directory=str(unit.relative_to(root)),
            kept=str(session.share(kept)),
            in_place=job.source.url.startswith("/"),
            url=job.source.url,
            template_id=job.template_id,
            workspace=self._workspace(),
            reconfigure=bool(job.params.reconfigure),
            migrate=migrates_state(job),
            overrides=job.place_overrides,
            kept_earlier=[str(session.share(earlier)) for earlier in sorted(used - {kept})],
        )

    def _engine(self) -> str:
        if self._app != "terragrunt":
            return self._app
        self._find("terragrunt")
        choices = engines(self.env)
        return next(filter(self._which, choices), choices[-1])

    def _which(self, program: str) -> str | None:
        return shutil.which(program, path=self.env.get("PATH"))

    def _find(self, program: str) -> str:
        if found := self._which(program):
            return found
        raise not_installed(program, install_hint(program))

    def _workspace(self) -> str:
        inventory = self._session.job.inventory
        named = (inventory.content.strip() if inventory else "") or "default"
        chosen = self.env.get("TF_WORKSPACE") or named
        if named not in ("default", chosen):
            raise JobFailed(f'TF_WORKSPACE is "{chosen}", but the inventory names the workspace "{named}".')
        if not re.fullmatch(r"\w[\w.~$&+=:@-]*", chosen, re.ASCII):
            raise JobFailed(f'"{chosen}" cannot be the name of a workspace. Use letters, digits, "-" and "_".')
        return chosen

    def _write_wrapper(self) -> Path:
        """It bears the program's name, which messages and Terragrunt go by."""
        self.file("wrapper").mkdir(exist_ok=True)
        python = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _START_WRAPPER, str(Path(__file__).parent)]
        script = f'#!/bin/sh\nexec {shlex.join([*python, json.dumps(self.settings._asdict())])} "$@"\n'
        return self._session.write_file(f"wrapper/{Path(self.settings.program).name}", script, 0o700).resolve()

    def _use_terragrunt(self) -> None:
        for name in self.env.keys() & _OTHER_UNITS:
            raise JobFailed(f"{name} is refused: a task runs the one Terragrunt unit in its template's directory.")
        # `.terraform` is inside the cache, and each dependency needs its own.
        self.env.pop("TF_DATA_DIR", None)
        self.env |= {"TG_TF_PATH": str(self._prefix[0]), "TG_DOWNLOAD_DIR": str(self.file("terragrunt-cache"))}
        self.env |= {"TG_NON_INTERACTIVE": "true", "TG_TF_FORWARD_STDOUT": "true", "TG_NO_TIPS": "true"}
        self._prefix = ["terragrunt", "run", "--"]


def engines(env: Mapping[str, str]) -> tuple[str, ...]:
    """Terragrunt runs the first of these that is installed. As in Semaphore, that is Terraform."""
    return (env["TG_TF_PATH"],) if env.get("TG_TF_PATH") else ("terraform", "tofu")


def install_hint(program: str) -> str:
    return f'Install it from its makers, or from conda-forge as the package "{_PACKAGES.get(program, program)}".'
