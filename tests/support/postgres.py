"""A real PostgreSQL server on loopback, which tests can kill and start again."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil
import psycopg

from tests.support.client import unique
from tests.support.programs import program_directory
from tests.support.waiting import eventually, free_port

# PostgreSQL refuses to run as root. In a user namespace it is somebody else, and can still read root's files.
AS_A_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


class Postgres:
    def __init__(self, directory):
        self.directory, self.port, self.process = directory, free_port(), None
        self._programs = program_directory("postgresql")
        options = ["--username=signalbox", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        # Users' databases seldom sort as SQLite does.
        options += ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        command = [*AS_A_USER, self._programs / "initdb", *options, directory / "data"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "max_connections=200"]
        command = [*AS_A_USER, self._programs / "postgres", "-D", self.directory / "data", *options]
        with open(self.directory / "postgres.log", "ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        eventually(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.directory / "postgres.log").read_text()
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True

    def url(self, database):
        return f"postgresql://signalbox@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        name = unique("test")
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}" {options}')
        return self.url(name)

    def kill(self):
        """All its processes at once, as a power cut would."""
        if self.process.poll() is not None:  # Its id may be another's by now.
            return
        self.process.send_signal(signal.SIGSTOP)
        children = psutil.Process(self.process.pid).children()
        for process in (*children, self.process):
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()
        eventually(lambda: not any(map(_is_alive, children)))

    def close(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(60)


def _is_alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
