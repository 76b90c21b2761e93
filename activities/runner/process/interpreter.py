"""Starts one of Signalbox's own modules as a process."""

import os
import sys
from typing import Any


def python_module(name: str) -> tuple[list[str], dict[str, Any]]:
    """The command, and options for `Popen`. A task can read its parent's environment, so the server's stays out."""
    env = {variable: os.environ[variable] for variable in ("LD_LIBRARY_PATH", "PYTHONHOME") if variable in os.environ}
    env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    return [sys.executable, "-X", "utf8", "-m", name], {"env": env, "cwd": "/", "start_new_session": True}
