"""The real programs that tests run, from conda-forge."""

import asyncio
import os
from functools import cache

from signalbox.programs import install

PINS = {
    "docker-compose": "5.5.1",
    "git-lfs": "3.7.1",
    "gitea": "1.25.5",
    "moto": "5.1.22",
    "opentofu": "1.11.5",
    "terraform": "1.15.5",
    "terraform-provider-aws": "6.46.0",
    "terragrunt": "1.0.6",
    "openssh": "10.5p1",
    "postgresql": "18.6",
    "powershell": "7.6.6",
}


@cache
def program_directory(package):
    return asyncio.run(install(package, PINS[package]))


def program_path(*packages):
    """A value for PATH that has these packages first, as in `start_server(env={"PATH": ...})`."""
    return os.pathsep.join([*(str(program_directory(package)) for package in packages), os.environ["PATH"]])
