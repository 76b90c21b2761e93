import atexit
import gc
import os
import sys
from types import ModuleType


def main() -> None:
    # By default the collector walks every imported module again and again, and once more at the exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    _leave_out_command_lines()
    from signalbox.cli import app

    app(prog_name="signalbox")


def _leave_out_command_lines() -> None:
    """Two libraries import a command line of their own, which costs every command of ours a tenth of its start."""
    sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))
    sys.modules.setdefault("httpx._main", ModuleType("httpx._main"))


if __name__ == "__main__":
    # `python -m` would import from the current folder, where a task may be able to write.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]
    main()
