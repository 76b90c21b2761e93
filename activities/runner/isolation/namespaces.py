"""Isolation by a user and a mount namespace, which a supervisor enters once and uses for command after command.

The kernel lets no process look into one of another user namespace, or one with more capabilities, through `/proc`
or `ptrace`. So there is no need for a PID namespace, and Stop and daemons work as they do outside.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from activities.runner.isolation.linux import call, give_up_privileges
from activities.runner.isolation.policy import Policy, Sandbox, ancestors, is_within

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE = 1, 32, 4096, 16384
_DETACH = 2
# statvfs and mount give these the same numbers. A mount that has them must keep them.
_NOSUID_NODEV_NOEXEC = 0b1110
_SSH_SETTINGS = "/etc/ssh"


class Namespaces(Sandbox):
    def __init__(self, policy: Policy) -> None:
        self._policy, self._root, self._undo = policy, policy.root, ExitStack()
        self._seen: dict[str, object] = {}
        ssh_files = dict(_ssh_files(f"{_SSH_SETTINGS}/ssh_config")) if os.geteuid() else {}
        _enter_namespaces()
        self._real = os.open(policy.root, os.O_PATH)
        _mount_read_only(policy)
        _hold_in_place(policy)
        _mount_empty(policy.root)
        _replace_with_own_copies(ssh_files, policy.root)
        for path in policy.hidden:
            cover = _cover(path)
            if is_within(policy.root, [path]):
                self._cover = f"/proc/self/fd/{cover}{policy.root.removeprefix(path)}"
        give_up_privileges()

    def real_path(self, path: str) -> str:
        return f"/proc/self/fd/{self._real}{path.removeprefix(self._root)}"

    def prepare(self, shares: list[str], private: str | None) -> None:
        for path in self._policy.top_levels:
            with suppress(PermissionError, FileNotFoundError):
                self._open_folders_of(path)
        for path in shares:
            source, point = self.real_path(path), self._cover + path.removeprefix(self._root)
            os.makedirs(os.path.dirname(point), exist_ok=True)
            is_folder = os.path.isdir(source)
            (os.mkdir if is_folder else os.mknod)(point)
            self._undo.callback(os.rmdir if is_folder else os.unlink, point)
            _bind(source, path)
            self._undo.callback(call, "umount2", os.fsencode(path), _DETACH)
        if private:
            _mount_empty(private)
            self._undo.callback(_unmount_if_there, private)

    def reset(self) -> None:
        self._undo.close()

    def _open_folders_of(self, top_level: str) -> None:
        """Makes its ordinary folders writable again, also those that were made since the last command."""
        names = os.listdir(top_level)
        if self._seen.get(top_level) == (state := (names, os.stat(top_level).st_mtime_ns)):
            return
        self._seen[top_level] = state
        for path in (os.path.join(top_level, name) for name in names):
            if self._policy.is_read_only(path) or os.path.islink(path) or path in self._policy.hidden:
                continue
            with suppress(OSError):  # It may be read-only outside as well.
                if os.statvfs(path).f_flag & os.ST_RDONLY:
                    _bind(path, path)
                    _remount(path, 0)


def _enter_namespaces() -> None:
    user, group = os.geteuid(), os.getegid()
    call("unshare", _NEW_USERS | _NEW_MOUNTS)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


def _mount_read_only(policy: Policy) -> None:
    paths = {path for path in (*policy.read_only, *policy.writable) if os.path.exists(path)}
    for path in sorted(paths):
        _bind(path, path)
    for path in paths.intersection(policy.read_only):
        _remount(path, _READ_ONLY)
    # Each file system that is mounted further down has flags of its own.
    for path in filter(policy.is_read_only, _mount_points() - paths):
        with suppress(OSError):  # It is out of the account's reach, or another mount covers it.
            _remount(path, _READ_ONLY)


def _mount_points() -> set[str]:
    with open("/proc/self/mountinfo", "rb") as mounts:
        escaped = {line.split()[4] for line in mounts}
    return {os.fsdecode(re.sub(rb"\\(\d{3})", lambda octal: bytes([int(octal[1], 8)]), path)) for path in escaped}


def _hold_in_place(policy: Policy) -> None:
    """A task could otherwise move a hidden folder's parent, and a later one would find it unhidden there.

    A mount point cannot be renamed. These are in a copy of the tree that is then covered, so no path changes.
    """
    _bind("/", scratch := policy.root)
    for path in policy.links:
        with suppress(FileNotFoundError):
            link = os.open(scratch + path, os.O_PATH | os.O_NOFOLLOW)
            _bind(os.devnull, f"/proc/self/fd/{link}")  # By its own name, the mount would follow the link.
            os.close(link)
    for folder in sorted(ancestors([*policy.hidden, *policy.read_only, *policy.links]) - {"/"}, reverse=True):
        with suppress(FileNotFoundError):
            _mount_empty(scratch + folder)


def _cover(path: str) -> int | None:
    """Returns a way to write to a folder's cover. A task cannot, or what it wrote there would be lost in silence."""
    if not os.path.isdir(path):
        with suppress(FileNotFoundError):
            _bind(os.devnull, path)
        return None
    _mount_empty(path)
    writable = os.open(path, os.O_PATH)
    _bind(path, path)
    _remount(path, _READ_ONLY)
    return writable


def _ssh_files(path: str, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """The system's settings for ssh, with all that they include."""
    with suppress(OSError), open(path, "rb") as file:
        text = file.read()
        yield path, text
        for line in re.findall(rb"(?im)^\s*Include[\s=]+(.*)", text) if depth < 8 else ():
            for pattern in os.fsdecode(line).replace('"', "").split():
                for included in glob.glob(os.path.join(_SSH_SETTINGS, pattern)):
                    yield from _ssh_files(included, depth + 1)


def _replace_with_own_copies(files: dict[str, bytes], scratch: str) -> None:
    """Here root's files seem to be nobody's, and ssh refuses to start with settings of such an owner."""
    for number, (path, text) in enumerate(files.items()):
        with open(os.open(f"{scratch}/{number}", os.O_WRONLY | os.O_CREAT, 0o444), "wb") as copy:
            copy.write(text)
        _bind(f"{scratch}/{number}", path)


def _mount(source: str, target: str, flags: int, kind: bytes | None = None, options: bytes | None = None) -> None:
    call("mount", os.fsencode(source), os.fsencode(target), kind, flags, options)


def _bind(source: str, target: str) -> None:
    _mount(source, target, _BIND | _RECURSIVE)


def _mount_empty(path: str) -> None:
    _mount("tmpfs", path, 0, b"tmpfs", b"mode=700,size=4m")


def _remount(path: str, flags: int) -> None:
    _mount("", path, _REMOUNT | _BIND | flags | os.statvfs(path).f_flag & _NOSUID_NODEV_NOEXEC)


def _unmount_if_there(path: str) -> None:
    """The runner may have removed the folder already, which unmounts it."""
    with suppress(OSError):
        call("umount2", os.fsencode(path), _DETACH)
