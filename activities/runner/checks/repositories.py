"""Whether each repository can be read, with the very key, settings and host keys that a task would have."""

import base64
import hashlib
import shlex
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from activities.runner.checks.needs import RepositoryNeeds
from activities.runner.git.heads import ANSWER_SECONDS, list_heads, what_git_said
from activities.runner.git.remote import Remote, parse_remote
from activities.runner.job import Job, JobFailed
from activities.runner.runner import Runner
from activities.runner.session import Session
from activities.runner.sources import check_out
from activities.runner.ssh import known_hosts, known_hosts_in
from temporal_workflows.findings import Finding

_CHECK_ACCESS = "Check its URL, and that its key is the right one and may read it."


async def check(runner: Runner, project_id: int, wanted: RepositoryNeeds) -> list[Finding]:
    found, url = partial(Finding, check="repository", subject=wanted.name), wanted.source.url
    if wanted.fault:
        return [found(status="failed", message=wanted.fault, fix="Set the key's secret.")]
    job = Job(key="", project_id=project_id, source=wanted.source, deadline=time.time() + ANSWER_SECONDS)
    try:
        async with runner.trial(job) as session:
            if url.startswith("/"):
                if others := sorted(set(wanted.branches) - {wanted.source.branch}):
                    message = f"It is a folder, used in place, but a template asks for the branch {others[0]}."
                    return [found(status="failed", message=message, fix=f"Clear that, or use the URL file://{url}.")]
                return [found(status="ok", message=f"The folder {await check_out(session, wanted.source)} is there.")]
            return await _ask_the_host(session, wanted, known_hosts_in(runner.directory, project_id))
    except (JobFailed, OSError) as error:
        if isinstance(error, JobFailed) and error.reason == "timeout":
            fix = "Check its URL, and any firewall or proxy between the runner and the host."
            return [found(status="failed", message=f"{url} did not answer within {ANSWER_SECONDS} seconds.", fix=fix)]
        return [found(status="failed", message=str(error), fix="Correct the repository's git_url or its key.")]


async def _ask_the_host(session: Session, wanted: RepositoryNeeds, trusted: Path) -> list[Finding]:
    found, source = partial(Finding, check="repository", subject=wanted.name), wanted.source
    remote = parse_remote(source.url)
    before = _host_keys(known_hosts(session))
    listed = await list_heads(session, source, wanted.branches)
    said = what_git_said(session)
    new_keys = sorted(_host_keys(known_hosts(session)) - before)
    if remote.scheme == "ssh" and "Host key verification failed" in said:
        message = "It was not tried, because its host's key is not the trusted one."
        return [_changed_key(remote, trusted), found(status="failed", message=message, fix="See to the host key.")]
    findings = list(_host_key_findings(remote, new_keys, trusted, reached=listed is not None))
    if listed is None:
        return [*findings, found(status="failed", message=f"Git cannot read it: {said}", fix=_CHECK_ACCESS)]
    if absent := [name or "HEAD" for name in wanted.branches if name not in listed]:
        message = f"It can be read, but has no branch or tag {', '.join(absent)}."
        fix = "Push it, or correct git_branch in the repository or its templates."
        return [*findings, found(status="failed", message=message, fix=fix)]
    return [*findings, found(status="ok", message=f"{source.url} can be read.")]


def _host_keys(file: Path) -> set[str]:
    return set(file.read_text(errors="replace").splitlines()) if file.exists() else set()


def _host_key_findings(remote: Remote, new_keys: list[str], trusted: Path, *, reached: bool) -> Iterator[Finding]:
    found = partial(Finding, check="host key", subject=(host := _host_entry(remote)))
    if new_keys:
        _, kind, key = new_keys[0].split()[:3]
        fingerprint = base64.b64encode(hashlib.sha256(base64.b64decode(key)).digest()).decode().rstrip("=")
        yield found(
            status="warning",
            message=f"It is not known yet, so the first task trusts whatever it is shown. Now: SHA256:{fingerprint}.",
            fix=f"If the host publishes that fingerprint, add this line to {trusted}: {host} {kind} {key}",
        )
    elif reached and remote.scheme == "ssh":
        yield found(status="ok", message="It is the trusted one.")


def _changed_key(remote: Remote, trusted: Path) -> Finding:
    remove = shlex.join(["ssh-keygen", "-f", str(trusted), "-R", _host_entry(remote)])
    return Finding(
        status="failed",
        check="host key",
        subject=_host_entry(remote),
        message="It has changed. Either the host has a new key, or another machine answers in its place.",
        fix=f"Ask the host's owner. If the new key is right, run this where the tasks run: {remove}",
    )


def _host_entry(remote: Remote) -> str:
    """As in known_hosts."""
    host = remote.host.strip("[]")
    return host if remote.port in ("", "22") else f"[{host}]:{remote.port}"
