"""The real programs that tests run, from conda-forge."""

import asyncio
import os
from functools import cache

from signalbox.programs import install

PINS = {
    "openssh": "10.5p1",
}


@cache
def program_directory(package):
    return asyncio.run(install(package, PINS[package]))


def program_path(*packages):
    """A value for PATH that has these packages first, as in `start_server(env={"PATH": ...})`."""
    return os.pathsep.join([*(str(program_directory(package)) for package in packages), os.environ["PATH"]])
