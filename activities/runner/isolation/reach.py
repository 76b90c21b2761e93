"""Keeps a task from signalling other processes, and from the closed ports. It is the same under both means.

Landlock does most of it. It needs a rule for each port that stays open, and enforcing so many takes longer than a short
task does. So a supervisor enforces them once, on itself, and its commands inherit them. A seccomp filter then keeps
the commands from signalling that supervisor, and refuses the kinds of connection that Landlock does not look at.
"""

import errno
import os
import signal
from collections.abc import Iterator

from activities.runner.isolation import rulesets, seccomp
from activities.runner.isolation.policy import Policy
from activities.runner.isolation.rulesets import BIND_AND_CONNECT, MOVE, SIGNALS, Ruleset
from activities.runner.isolation.seccomp import ALLOW, Rule, equals, fail, has_flag, is_null

_VERSION_WITH_PORTS, _VERSION_WITH_SIGNALS = 4, 6
_AF_SMC, _IPPROTO_SMC, _IPPROTO_MPTCP, _MSG_FASTOPEN, _F_SETSIG = 43, 256, 262, 0x20000000, 10


class Reach:
    """Making one is slow, so the launcher does that for all its supervisors."""

    def __init__(self, policy: Policy) -> None:
        version = rulesets.version()
        self._closes_ports = bool(policy.closed_ports) and version >= _VERSION_WITH_PORTS
        ports = BIND_AND_CONNECT if self._closes_ports else 0
        scopes = SIGNALS if version >= _VERSION_WITH_SIGNALS else 0
        # Under a ruleset for files, any other that does not allow moving them forbids it.
        files = MOVE if policy.means == "landlock" else 0
        self._rules = Ruleset(files=files, ports=ports, scopes=scopes) if ports or scopes else None
        if self._rules and files:
            self._rules.allow_path("/", files)
        if self._rules and ports:
            self._rules.allow_ports(set(range(2**16)).difference(policy.closed_ports))

    def limit(self) -> None:
        """For the calling process and all that it starts. It must have given up its privileges."""
        if self._rules:
            self._rules.enforce()
            self._rules.close()
        if seccomp.IS_SUPPORTED:
            signal.signal(signal.SIGIO, lambda *_: None)  # A command can have a file send it this one.
            seccomp.install([*_signal_rules(os.getpid()), *(_connection_rules() if self._closes_ports else ())])


def gaps(policy: Policy) -> Iterator[tuple[str, str]]:
    """What an isolated task can still do on this system, and what it would take to prevent that."""
    version = rulesets.version()
    if policy.closed_ports and version < _VERSION_WITH_PORTS:
        yield "connect to Temporal's ports", "Linux 6.7 or later, with Landlock on"
    if version < _VERSION_WITH_SIGNALS:
        yield "signal the server and other tasks", "Linux 6.12 or later, with Landlock on"
    if not seccomp.IS_SUPPORTED:
        yield "signal its supervisor, and reach a closed port by Multipath TCP", "an x86-64 or ARM64 processor"


def _signal_rules(supervisor: int) -> Iterator[Rule]:
    for syscall in ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
        yield Rule(syscall, fail(errno.EPERM), equals(0, supervisor))
    for group in (-supervisor, -1):
        yield Rule("kill", fail(errno.EPERM), equals(0, group))
    # A filter cannot see whom these two would signal. Programs take ENOSYS for an old kernel, and use `kill`.
    yield Rule("pidfd_send_signal", fail(errno.ENOSYS))
    yield Rule("fcntl", fail(errno.EINVAL), equals(1, _F_SETSIG))
    # Lowering the limits of another process has the kernel kill it.
    yield Rule("prlimit64", ALLOW, equals(0, 0))
    yield Rule("prlimit64", ALLOW, is_null(2))
    yield Rule("prlimit64", fail(errno.EPERM))


def _connection_rules() -> Iterator[Rule]:
    """Each fails as on a kernel without the feature, so programs fall back to a plain `connect`."""
    yield Rule("socket", fail(errno.EAFNOSUPPORT), equals(0, _AF_SMC))
    for protocol in (_IPPROTO_MPTCP, _IPPROTO_SMC):
        yield Rule("socket", fail(errno.EPROTONOSUPPORT), equals(2, protocol))
    for syscall, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
        yield Rule(syscall, fail(errno.EOPNOTSUPP), has_flag(flags, _MSG_FASTOPEN))
    # It makes sockets and sends without these calls.
    yield Rule("io_uring_setup", fail(errno.ENOSYS))
