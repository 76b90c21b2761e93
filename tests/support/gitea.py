"""A real Gitea on loopback: git over HTTP and SSH, LFS, webhooks and OpenID Connect."""

import getpass
import os
import subprocess
from contextlib import suppress

import httpx

from tests.support.client import Api, unique
from tests.support.git import Repository
from tests.support.programs import program_directory
from tests.support.sshd import new_key
from tests.support.waiting import eventually, free_port

# Gitea refuses to run as root. In a user namespace it is somebody else, and can still read root's files.
_AS_A_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


class Gitea:
    """`with Gitea(directory) as gitea:` has one account, the admin `gitea.login`, and `gitea.api` acts as that.

    With a `git.Authority` it serves HTTPS.
    """

    login, password, email = "tester", "a password for Gitea", "tester@example.com"

    def __init__(self, directory, authority=None):
        self.directory, self.port, self.ssh_port, self._authority = directory, free_port(), free_port(), authority
        self.url = f"{'https' if authority else 'http'}://127.0.0.1:{self.port}"
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1", auth=(self.login, self.password), timeout=60, verify=False, trust_env=False
        )
        self.api = Api(self._http)
        programs = program_directory("gitea")
        self._command = [*_AS_A_USER, programs / "gitea", "--work-path", directory, "--config", directory / "app.ini"]
        self._env = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": str(directory), "USER": getpass.getuser()}

    def repository(self, path, files=None, *, private=True):
        """A `Repository` at `path` whose `origin` is a new one here. `push` sends it what is committed later."""
        name = unique("repository")
        self.api.post("/user/repos", {"name": name, "private": private, "default_branch": "main"})
        repository = HostedRepository(self, name, path)
        if files:
            repository.commit(files)
            repository.push()
            eventually(lambda: not repository.api.get()["empty"])  # Gitea looks at a push in the background.
        return repository

    def add_user(self, login, **fields):
        """Another account, with the same password."""
        account = {"username": login, "email": f"{login}@example.com", "password": self.password}
        return self.api.post("/admin/users", {**account, "must_change_password": False, **fields})

    def ssh_key(self, project):
        """Adds a key that may read every repository to a Signalbox project, and returns its id."""
        name = unique("key")
        private_key = new_key(self.directory / name)
        self.api.post("/user/keys", {"title": name, "key": (self.directory / f"{name}.pub").read_text()})
        return project.post("/keys", {"name": name, "type": "ssh", "ssh": {"private_key": private_key}})["id"]

    def password_key(self, project):
        secret = {"login": self.login, "password": self.password}
        return project.post("/keys", {"name": unique("key"), "type": "login_password", "login_password": secret})["id"]

    def start(self):
        self.directory.mkdir(parents=True, exist_ok=True)
        new_key(self.directory / "host")
        (self.directory / "app.ini").write_text(self._config())
        self._run("migrate")
        account = ["--username", self.login, "--password", self.password, "--email", self.email]
        self._run("admin", "user", "create", *account, "--admin", "--must-change-password=false")
        with open(self.directory / "gitea.log", "ab") as log:
            self.process = subprocess.Popen(
                [*self._command, "web"], env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        eventually(self._answers, timeout=120)
        return self

    def _run(self, *arguments):
        done = subprocess.run([*self._command, *arguments], env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def _config(self):
        certificate = self._authority.server_file if self._authority else ""
        return f"""
            [server]
            PROTOCOL = {self.url.partition(":")[0]}
            CERT_FILE = {certificate}
            KEY_FILE = {certificate}
            HTTP_ADDR = 127.0.0.1
            HTTP_PORT = {self.port}
            ROOT_URL = {self.url}/
            LOCAL_ROOT_URL = {self.url}/
            OFFLINE_MODE = true
            LFS_START_SERVER = true
            START_SSH_SERVER = true
            BUILTIN_SSH_SERVER_USER = git
            SSH_DOMAIN = 127.0.0.1
            SSH_LISTEN_HOST = 127.0.0.1
            SSH_PORT = {self.ssh_port}
            SSH_SERVER_HOST_KEYS = {self.directory}/host
            [database]
            DB_TYPE = sqlite3
            SQLITE_JOURNAL_MODE = WAL
            [security]
            INSTALL_LOCK = true
            [webhook]
            ALLOWED_HOST_LIST = loopback
            [cron.update_checker]
            ENABLED = false
            [actions]
            ENABLED = false
            [indexer]
            ISSUE_INDEXER_TYPE = db
            [log]
            LEVEL = Warn
        """

    def _answers(self):
        assert self.process.poll() is None, f"Gitea exited:\n{self.log()}"
        with suppress(httpx.TransportError):
            return self.api.request("GET", "/version").is_success

    def log(self):
        return (self.directory / "gitea.log").read_text()

    def stop(self):
        self._http.close()
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class HostedRepository(Repository):
    """`api` is Gitea's for this repository, as in `api.post("/hooks", ...)`."""

    def __init__(self, gitea, name, path):
        super().__init__(path)
        self.name, self.api = name, Api(gitea.api.http, f"/repos/{gitea.login}/{name}")
        self.url = f"{gitea.url}/{gitea.login}/{name}.git"
        self.ssh_url = f"ssh://git@127.0.0.1:{gitea.ssh_port}/{gitea.login}/{name}.git"
        self.git("remote", "add", "origin", self.url)
        self.git("config", "http.sslVerify", "false")
        self.git("config", "credential.helper", f"!echo username={gitea.login}; echo password={gitea.password}; :")

    def push(self, *refs):
        self.git("push", "origin", *(refs or ["HEAD"]))
