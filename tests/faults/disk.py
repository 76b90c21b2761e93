"""Small disks that really fill up: each a tmpfs, in a user and mount namespace of the test's own."""

import errno
import shutil
import subprocess
from pathlib import Path

import pytest

from activities.runner.isolation.linux import call
from tests.durability.probes import serve_after


class Disk:
    """It takes the place of a server's data directory, from that server's next start."""

    def __init__(self, server, megabytes, patch=None):
        """`patch` is Python that the server runs first."""
        self.mount_point = server.data_dir
        server.data_dir.mkdir(parents=True)
        mount = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mount, server.data_dir]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline() == b"mounted\n"
        self.path = Path(f"/proc/{self._holder.pid}/root{server.data_dir}")
        entering = f"import {__name__} as disk; disk.enter({self._holder.pid})\n{patch or ''}"
        server.command = [*serve_after(entering)[:-1], server.command[-1]]

    @property
    def free_mb(self):
        return shutil.disk_usage(self.path).free / 2**20

    def fill(self):
        with open(self.path / "ballast", "ab", buffering=0) as ballast, pytest.raises(OSError) as raised:
            while True:
                ballast.write(bytes(1 << 20))
        assert raised.value.errno == errno.ENOSPC

    def make_room(self):
        (self.path / "ballast").unlink()

    def close(self):
        self._holder.communicate()


def enter(pid):
    for kind in ("user", "mnt"):
        with open(f"/proc/{pid}/ns/{kind}") as namespace:
            call("setns", namespace.fileno(), 0)
