"""Real git repositories, and an HTTPS server for them on loopback."""

import base64
import os
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.client import unique

_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Tester" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tester@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class Repository:
    def __init__(self, path, files=None, *init_options):
        self.path, self.url, self.env = path, f"file://{path}", dict(_ENV)
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--initial-branch=main", *init_options)
        if files:
            self.commit(files)

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.path, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def commit(self, files, message="A change"):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.head

    def add_submodule(self, path, url, commit):
        (self.path / path).mkdir()
        for key, value in (("path", path), ("url", url)):
            self.git("config", "--file=.gitmodules", f"submodule.{path}.{key}", value)
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        return self.commit({})


def add_repository(project, url, branch="", key_id=None):
    body = {"name": unique("repository"), "git_url": url, "git_branch": branch, "ssh_key_id": key_id}
    return project.post("/repositories", body)["id"]


def script_template(project, url, branch="", key_id=None, playbook="run.sh", **fields):
    repository_id = add_repository(project, url, branch, key_id)
    return project.template(
        repository_id=repository_id, playbook=playbook, allow_override_branch_in_task=True, **fields
    )


class Authority:
    """A private CA in `ca_file`, and its certificate for 127.0.0.1 in `server_file`."""

    def __init__(self, directory):
        self.ca_file, self.server_file = directory / "ca.pem", directory / "server.pem"
        self._key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self.ca_file.write_bytes(self._sign("Test CA", self._key, x509.BasicConstraints(ca=True, path_length=0)))
        address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        self.server_file.write_bytes(server_key.private_bytes(*form) + self._sign("127.0.0.1", server_key, address))

    def _sign(self, name, key, extension):
        now, day = datetime.now(UTC), timedelta(days=1)
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={text}") for text in ("Test CA", name))
        draft = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        signed = draft.add_extension(extension, critical=False).sign(self._key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)


class GitHost(ThreadingHTTPServer):
    """Serves the repositories under `root` with `git http-backend`. Clear `open` to make requests wait."""

    login, password = "deploy", "t0ken with $pace, 'quote' & %41:@"
    bytes_per_second = None

    def __init__(self, root, authority):
        super().__init__(("127.0.0.1", 0), _Backend)
        self.root, self.url = root, f"https://127.0.0.1:{self.server_port}"
        self.authorizations, self.bytes_sent, self.open = [], 0, threading.Event()
        self.open.set()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(authority.server_file)
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def key(self, project, **fields):
        secret = {"login": self.login, "password": self.password, **fields}
        return project.post("/keys", {"name": unique("key"), "type": "login_password", "login_password": secret})["id"]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self.shutdown()
        self.server_close()


class _Backend(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(OSError):  # Tests stop git half way.
            super().handle()

    def do_GET(self):
        host = self.server
        host.authorizations.append(self.headers["Authorization"])
        host.open.wait()
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        expected = base64.b64encode(f"{host.login}:{host.password}".encode()).decode()
        if self.headers["Authorization"] == f"Basic {expected}":
            answer = self._ask_git(body)
        else:
            answer = b'Status: 401 Unauthorized\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n'
        head, _, content = answer.partition(b"\r\n\r\n")
        status = head.split()[1] if head.startswith(b"Status:") else b"200"
        host.bytes_sent += len(content)
        self.wfile.write(b"HTTP/1.0 %s -\r\nContent-Length: %d\r\n%s\r\n\r\n" % (status, len(content), head))
        while content and host.bytes_per_second:
            content = content[self.wfile.write(content[: host.bytes_per_second // 10]) :]
            time.sleep(0.1)
        self.wfile.write(content)

    do_POST = do_GET

    def _ask_git(self, body):
        path, _, query = self.path.partition("?")
        env = {
            **_ENV,
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        return subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout

    def log_message(self, *_):
        pass
