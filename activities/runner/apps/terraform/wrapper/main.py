"""Runs one command of the real program."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import IO

from . import continuity, local_state, options, places, planned_variables, relay, secret_variables
from .local_state import LocalBackend
from .rescue import Rescue
from .settings import OWN_INIT, STDOUT_VARIABLE, Refused, Settings

CONFIGURATION_SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json")
_LOCK_TIMEOUT = "-lock-timeout=5m"
# Holds the arguments that moved this directory's state, for the times that Terragrunt repeats `init`.
_MOVED = Path(".signalbox-backend.json")


class Wrapper:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._interrupted = False
        # Stop signals the whole process group, so the program has its own SIGINT. Terragrunt sends its child
        # another 15 seconds later, which would make Terraform quit without saving or unlocking. It ends here.
        signal.signal(signal.SIGINT, self._note_interrupt)

    def _note_interrupt(self, *_: object) -> None:
        self._interrupted = True

    @property
    def _is_own(self) -> bool:
        """False in the directory of a Terragrunt dependency."""
        return self.settings.working_directory_link.resolve() == Path.cwd()

    def run(self, arguments: list[str]) -> int:
        if OWN_INIT in arguments:
            arguments.remove(OWN_INIT)
            self.settings.working_directory_link.unlink(missing_ok=True)
            self.settings.working_directory_link.symlink_to(Path.cwd())
        given = [*options.from_environment(os.environ), *arguments]
        options.check(given)
        command = arguments[0] if arguments else ""
        if command in ("init", "plan", "apply") and "lock-timeout" not in map(options.option_name, given):
            arguments.insert(1, _LOCK_TIMEOUT)
        if command == "init":
            return self._init(arguments)
        if command == "plan":
            planned_variables.file(self.settings).write_text(planned_variables.of_plan(arguments, os.environ))
        if command == "apply":
            return self._apply(arguments)
        if command in ("output", "show"):
            return self._read(arguments)
        return self._call(arguments)

    def _call(self, arguments: list[str], stdout: IO[bytes] | int | None = None, sift: relay.Sift | None = None) -> int:
        if self._interrupted:
            return 128 + signal.SIGINT
        if self._is_own:
            arguments = planned_variables.added(self.settings, arguments)
        arguments, env = secret_variables.filled_in(arguments)
        if arguments[:1] in (["plan"], ["apply"]):
            code = relay.call([self.settings.program, *arguments], env, sift)
        else:
            code = subprocess.call([self.settings.program, *arguments], stdout=stdout, env=env)
        return code if code >= 0 else 128 - code

    def _init(self, arguments: list[str]) -> int:
        if self._is_own and not any(name.endswith(CONFIGURATION_SUFFIXES) for name in os.listdir()):
            raise Refused(f'The directory "{self.settings.directory}" holds no configuration files.')
        if _MOVED.exists():
            return self._call([*arguments, *json.loads(_MOVED.read_bytes())])
        if code := self._call(arguments):
            return code
        backend = local_state.initialised_backend()
        if self._is_own:
            self._settle(backend)
        if backend is None or (lasting := local_state.lasting(backend, self.settings)) == backend.under(Path.cwd()):
            return 0
        if not self._is_own:
            _check_dependency(backend)
        return self._move(arguments, lasting)

    def _settle(self, backend: LocalBackend | None) -> None:
        settings = self.settings
        continuity.check_errored_states(settings)
        if backend is None:
            places.check(settings, None, self._push)
            settings.state_note.write_text("")
            return
        state = local_state.lasting(backend, settings).state_of(settings.workspace)
        settings.state_note.write_text(str(state))
        if not settings.in_place:
            continuity.check_repository(settings)
        elif Path.cwd() != settings.unit:
            continuity.check_terragrunt_cache(settings, state)
        places.check(settings, state, self._push)
        local_state.prepare(state, committed=backend.under(settings.unit).state_of(settings.workspace))
        print(f"The state is local, in {state}", flush=True)

    def _push(self, state: Path) -> None:
        """Terraform itself refuses to write over a state of another lineage."""
        select = options.selecting(self.settings.workspace, os.environ)
        if (select and self._call(select)) or self._call(["state", "push", _LOCK_TIMEOUT, str(state)]):
            raise Refused(f"The state in {state} could not be pushed to the backend. The task's log gives the cause.")

    def _move(self, arguments: list[str], lasting: LocalBackend) -> int:
        if not Path.cwd().is_relative_to(self.settings.job_directory):
            raise Refused(f"Terragrunt ran in {Path.cwd()}, and not in the task's own cache. Use version 1.0 or later.")
        local_state.clear_the_way()
        moved = ["-reconfigure", *lasting.as_arguments()]
        repeated = [argument for argument in arguments if options.option_name(argument) != "upgrade"]
        if not (code := self._call([*repeated, *moved], subprocess.DEVNULL)):
            _MOVED.write_text(json.dumps(moved))
        return code

    def _apply(self, arguments: list[str]) -> int:
        continuity.check_errored_states(self.settings)
        rescue = Rescue(self.settings)
        code = self._call(arguments, sift=rescue.sift)
        rescue.finish()
        return code

    def _read(self, arguments: list[str]) -> int:
        if not self._is_own:
            if backend := local_state.initialised_backend():
                _check_dependency(backend)
        elif path := os.environ.get(STDOUT_VARIABLE):
            with open(path, "wb") as file:
                return self._call(arguments, file)
        return self._call(arguments)


def _check_dependency(backend: LocalBackend) -> None:
    """Its state cannot be found from its copy in the cache, and Terragrunt would go on with `mock_outputs`."""
    if not backend.path.is_absolute():
        raise Refused(
            "A Terragrunt dependency has local state at a relative path, which cannot be read. Give it a remote "
            'backend, or a local one with the path "${get_terragrunt_dir()}/terraform.tfstate".'
        )


def main() -> int:
    settings = Settings(**json.loads(sys.argv[1]))
    try:
        return Wrapper(settings).run(sys.argv[2:])
    except (Refused, OSError) as error:
        message = str(error) if isinstance(error, Refused) else f"The task could not go on: {error}."
        settings.refusal_file.write_text(message)
        return 1
