"""A real sshd on loopback. Its logins run as the user of the tests."""

import getpass
import os
import socket
import subprocess
from contextlib import suppress

from tests.support.programs import program_directory
from tests.support.waiting import eventually, free_port

# As root, sshd needs a system account and /var/empty. Tests must not add those to the machine, so there
# it runs in namespaces of its own, in which root is an ordinary user.
_AS_ORDINARY_USER = 'mount --bind "$0" /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$@"'


def new_key(path, passphrase="", *options):
    """Returns the private key. The public one is beside it, in `<path>.pub`."""
    path.unlink(missing_ok=True)
    keygen = program_directory("openssh") / "ssh-keygen"
    subprocess.run([keygen, "-q", "-t", "ed25519", "-a", "2", *options, "-N", passphrase, "-f", path], check=True)
    return path.read_text()


class Sshd:
    """`with Sshd(directory) as sshd:` lets `sshd.user` in at `sshd.port` with `sshd.private_key`."""

    def __init__(self, directory):
        self.directory, self.port, self.home = directory, free_port(), directory / "home"
        self.user = "tester" if os.geteuid() == 0 else getpass.getuser()
        self.home.mkdir(parents=True)
        self.private_key = self.authorize("client")
        new_key(directory / "host")

    def authorize(self, name, passphrase="", *options):
        """Returns one more private key that may log in."""
        private_key = new_key(self.directory / name, passphrase, *options)
        with open(self.directory / "authorized_keys", "a") as keys:
            keys.write((self.directory / f"{name}.pub").read_text())
        return private_key

    def key(self, project, **fields):
        """Adds a key that may log in to the project, and returns its id."""
        ssh = {"login": self.user, "private_key": self.private_key, **fields}
        return project.post("/keys", {"name": f"ssh-{os.urandom(4).hex()}", "type": "ssh", "ssh": ssh})["id"]

    def change_host_key(self, *options):
        self.stop()
        new_key(self.directory / "host", "", *options)
        self.start()

    def start(self):
        (self.directory / "sshd_config").write_text(self._config())
        command = [program_directory("openssh") / "sshd", "-D", "-e", "-f", self.directory / "sshd_config"]
        if os.geteuid() == 0:
            passwd = self.directory / "passwd"
            passwd.write_text(f"{self.user}:x:1000:1000::{self.home}:/bin/sh\n")
            command = ["unshare", "--map-root-user", "--mount", "sh", "-c", _AS_ORDINARY_USER, passwd, *command]
        with open(self.directory / "sshd.log", "ab") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        eventually(self._answers)
        return self

    def _config(self):
        return f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey "{self.directory}/host"
            AuthorizedKeysFile "{self.directory}/authorized_keys"
            AuthenticationMethods publickey
            PidFile none
            StrictModes no
            PermitUserRC no
            PerSourcePenalties no
            MaxStartups 100
            SetEnv "HOME={self.home}" "PATH={os.environ["PATH"]}"
            Subsystem sftp internal-sftp
        """

    def _answers(self):
        assert self.process.poll() is None, f"sshd exited:\n{self.log()}"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as connection:
            return connection.recv(4) == b"SSH-"

    def log(self):
        return (self.directory / "sshd.log").read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
