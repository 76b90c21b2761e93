"""Works out what a task must not change: whatever the account or the system may later run outside isolation."""

import glob
import os
import pwd
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from activities.runner.isolation.policy import Policy, is_within

_SYSTEM = (
    *("/bin", "/boot", "/etc", "/lib", "/lib32", "/lib64", "/sbin", "/sys", "/usr"),
    *("/run/systemd", "/run/udev", "/var/lib/dpkg", "/var/spool/at", "/var/spool/cron"),
)
_ROOTS_OWN = ("/proc/sys", "/proc/sysrq-trigger")
_BESIDE_A_BIN = ("etc", "lib", "lib64", "libexec", "pyvenv.cfg", "share")
# They move start-up files and libraries away from their usual places.
_VARIABLES = (
    *("BASH_ENV", "ENV", "ZDOTDIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "XDG_CONFIG_HOME"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONSTARTUP"),
)
_START_UP_FILES = (".*", ".config/*", ".config/*/*", "bin")
_PACKAGES = ("signalbox", "api", "activities", "store", "temporal_workflows")
_CODE = Path(__file__).resolve().parents[3]


def homes() -> set[Path]:
    found = {Path(os.path.expanduser("~"))}
    with suppress(KeyError):
        found.add(Path(pwd.getpwuid(os.geteuid()).pw_dir))
    return found


def own_code() -> list[Path]:
    packages = [_CODE / name for name in _PACKAGES]
    return [*packages, Path(sys.prefix)] if sys.prefix != sys.base_prefix else packages


def with_read_only(policy: Policy, search_path: str, more: Iterable[Path]) -> Policy:
    """`search_path` is a value of `PATH`."""
    folders = {folder for folder in search_path.split(os.pathsep) if os.path.isabs(folder)}
    tops = {str(path) for path in (*homes(), *_checkout())}
    wanted = {*map(str, more), *_of_the_system(), *_of_the_account(), *_of_python(), *_of_programs(folders)}
    policy = _covering(policy, _real(wanted), _real(tops), _real(folders))
    links = {link for path in wanted | tops for link in _links_on_the_way(path)}
    exposed = (link for link in links if not is_within(link, [*policy.hidden, "/proc", "/dev"]))
    return policy._replace(links=sorted(link for link in exposed if not policy.is_read_only(os.path.dirname(link))))


def _covering(policy: Policy, paths: set[str], tops: set[str], folders: set[str]) -> Policy:
    """Parents come first, so that what they cover needs no entry of its own."""
    policy = policy._replace(read_only=[], top_levels=[])
    for path in sorted(paths | tops):
        is_top = path not in paths and not is_within(path, _SYSTEM)
        if path in policy.writable or is_within(path, policy.hidden) or (policy.is_read_only(path) and not is_top):
            continue
        if path in folders:  # If it is missing, a task could make it and put its programs there.
            with suppress(OSError):
                os.makedirs(path, exist_ok=True)
        if _can_be_read_only(path):
            policy.read_only.append(path)
            if is_top:
                policy.top_levels.append(path)
    return policy


def _real(paths: Iterable[str]) -> set[str]:
    return set(map(os.path.realpath, paths))


def _checkout() -> list[Path]:
    """Signalbox's own, if it runs from one. People keep folders of theirs in it, as in a home."""
    return [_CODE] if (_CODE / "pyproject.toml").exists() else []


def _of_python() -> Iterator[str]:
    yield from map(str, own_code())
    yield from _of_programs([f"{sys.base_prefix}/bin"])
    yield from (path for path in sys.path if os.path.isabs(path) and Path(path) not in (Path.cwd(), *_checkout()))


def _of_the_system() -> Iterator[str]:
    yield from _SYSTEM
    yield from _ROOTS_OWN if os.geteuid() == 0 else ()


def _of_the_account() -> Iterator[str]:
    """Start-up files are often symlinks into another folder."""
    for home in homes():
        for pattern in _START_UP_FILES:
            yield from filter(os.path.islink, glob.glob(f"{glob.escape(str(home))}/{pattern}"))
    for name in _VARIABLES:
        yield from filter(os.path.isabs, os.environ.get(name, "").split(os.pathsep))


def _of_programs(folders: Collection[str]) -> Iterator[str]:
    """Folders of programs, the programs elsewhere that they link to, and the libraries beside both."""
    real = _real(folders)
    targets = {target for folder in real for target in _linked_from(folder)}
    yield from (*folders, *targets)
    for folder in map(Path, {*folders, *real, *map(os.path.dirname, _real(targets))}):
        if folder.name in ("bin", "sbin"):
            yield from (str(folder.parent / name) for name in (folder.name, *_BESIDE_A_BIN))


def _linked_from(folder: str) -> Iterator[str]:
    """Most links lead to a neighbour, which is covered already."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() and "/" in (target := os.readlink(entry)) and entry.is_file():
                yield os.path.join(folder, target)


def _can_be_read_only(path: str) -> bool:
    """Not a device, nor a folder that everyone needs. In a container, `HOME` is often `/` or `/tmp`."""
    with suppress(OSError):
        mode = os.stat(path).st_mode
        return stat.S_ISREG(mode) or (stat.S_ISDIR(mode) and not mode & stat.S_ISVTX and path != "/")
    return False


def _links_on_the_way(path: str, depth: int = 0) -> Iterator[str]:
    """A task that replaced one of these would lead the path elsewhere."""
    reached = "/"
    for name in os.path.join(os.getcwd(), path).split("/"):
        step = os.path.normpath(os.path.join(reached, name))
        if os.path.islink(step) and depth < 8:
            yield step
            yield from _links_on_the_way(os.path.join(reached, os.readlink(step)), depth + 1)
            step = os.path.realpath(step)
        reached = step
