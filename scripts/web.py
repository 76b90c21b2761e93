"""`python -m scripts.web` builds the web app, unless it is up to date.

With a command, such as `npm test`, it runs that in `web/` instead, with Node.js and the app's libraries in place.
"""

import asyncio
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WEB = ROOT / "web"
_BUILT = ROOT / "api" / "static" / ".sources"
_INSTALLED = WEB / "node_modules" / ".installed"


def is_built() -> bool:
    return _holds(_BUILT, _digest(_sources()))


def has_recent_node() -> bool:
    """One that Vite supports."""
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    answer = subprocess.run(["node", "--version"], capture_output=True, text=True, check=False).stdout
    version = tuple(map(int, re.findall(r"\d+", answer)))
    return (20, 19) <= version < (21,) or version >= (22, 12)


def build() -> None:
    with _alone():
        digest = _digest(_sources())
        if not _holds(_BUILT, digest):
            environment = _prepare()
            print("Building the web app", file=sys.stderr)
            _run(["npm", "run", "--silent", "build", "--", "--logLevel=warn"], environment | {"NODE_ENV": "production"})
            _BUILT.write_text(digest)


def _prepare() -> dict[str, str]:
    """Returns the environment in which npm works."""
    environment = os.environ | {"npm_config_update_notifier": "false"}
    if not has_recent_node():
        environment["PATH"] = f"{_download_node()}{os.pathsep}{environment.get('PATH', os.defpath)}"
    digest = _digest([WEB / "package-lock.json"])
    if not _holds(_INSTALLED, digest):
        print("Installing the web app's libraries", file=sys.stderr)
        _run(["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], environment)
        _INSTALLED.write_text(digest)
    return environment


def _download_node() -> Path:
    # Imported late, because a build has their libraries only when it has no Node.js.
    from signalbox import programs
    from temporal_workflows.errors import Unavailable

    try:
        return asyncio.run(programs.install(*programs.NODEJS))
    except Unavailable as error:
        sys.exit(f"{error} To build the web app, put Node.js 22.12 or later and npm on PATH.")


def _run(command: list[str], environment: dict[str, str]) -> None:
    if status := subprocess.run(command, cwd=WEB, env=environment, check=False).returncode:
        sys.exit(f'"{" ".join(command)}" failed in {WEB} with status {status}.')


@contextmanager
def _alone():
    """A second build would empty the directories that the first is filling."""
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _sources() -> list[Path]:
    return sorted(path for path in (*WEB.glob("*"), *WEB.glob("src/**/*")) if path.is_file())


def _digest(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(os.fsencode(file.relative_to(WEB)) + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def _holds(stamp: Path, digest: str) -> bool:
    return stamp.exists() and stamp.read_text() == digest


def main(command: list[str]) -> None:
    if not command:
        build()
        return
    with _alone():
        environment = _prepare()
    _run(command, environment)


if __name__ == "__main__":
    main(sys.argv[1:])
