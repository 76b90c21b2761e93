"""A real PgBouncer on loopback, before a `Postgres` of the tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from tests.support.postgres import AS_A_USER
from tests.support.waiting import eventually, free_port

_UNPACKED = user_cache_path("signalbox") / "programs" / "pgbouncer"


def _command():
    if found := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"):
        return [found]
    if not _UNPACKED.exists():
        _unpack()
    libraries = ":".join(map(str, _UNPACKED.glob("usr/lib/*-linux-*")))
    return ["env", f"LD_LIBRARY_PATH={libraries}", _UNPACKED / "usr/sbin/pgbouncer"]


def _unpack():
    """conda-forge has none. Unpacking Debian's needs no root, and starts no service."""
    assert shutil.which("apt-get"), "These tests need pgbouncer on PATH."
    _UNPACKED.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_UNPACKED.parent) as scratch:
        Path(scratch, "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}/lists", "-o", f"Dir::Cache={scratch}"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", "pgbouncer", "libc-ares2", "libevent-2.1-7"], cwd=scratch, check=True)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, f"{scratch}/root"], check=True)
        with suppress(OSError):  # Another test process was first.
            Path(scratch, "root").rename(_UNPACKED)


@contextmanager
def pooled_database(postgres, directory, **settings):
    """The URL of a new database, through a PgBouncer with these settings."""
    port, config, log = free_port(), directory / "pgbouncer.ini", directory / "pgbouncer.log"
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "any"}
    lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port} user=signalbox", "[pgbouncer]"]
    config.write_text("\n".join([*lines, *(f"{name} = {value}" for name, value in settings.items()), ""]))

    def listens():
        assert process.poll() is None, log.read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with open(log, "wb") as output:
        process = subprocess.Popen([*AS_A_USER, *_command(), config], stdout=output, stderr=output)
    try:
        eventually(listens)
        yield postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
    finally:
        process.kill()
        process.wait()
