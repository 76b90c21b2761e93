"""Isolation by Landlock, for where user namespaces are forbidden, as in most containers.

Landlock only allows. So a command is allowed everything that lies beside the way down to a hidden or read-only path.
"""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from activities.runner.isolation import rulesets
from activities.runner.isolation.linux import give_up_privileges
from activities.runner.isolation.policy import Policy, Sandbox, ancestors, is_within
from activities.runner.isolation.rulesets import EVERYTHING, READ, Ruleset

# The third version, of Linux 6.2, is the first that keeps a file from being truncated.
_OLDEST = 3


class Landlock(Sandbox):
    def __init__(self, policy: Policy) -> None:
        if rulesets.version() < _OLDEST:
            raise OSError("it needs Linux 6.2 or later, with Landlock on")
        # A rule for each entry of /proc would miss the processes that start later.
        read_only = ["/proc" if is_within(path, ["/proc"]) else path for path in policy.read_only]
        self._policy, self._undo = policy._replace(read_only=read_only), ExitStack()
        self._parents = {*policy.top_levels, *ancestors([*policy.hidden, *read_only, *policy.links])}
        give_up_privileges()

    def prepare(self, shares: list[str], private: str | None) -> Callable[[], None]:
        rules, policy = self._undo.enter_context(closing(Ruleset(files=EVERYTHING))), self._policy
        paths = set(policy.writable)
        for parent in self._parents:
            with suppress(PermissionError, FileNotFoundError):
                paths.update(os.path.join(parent, name) for name in os.listdir(parent))
        for path in paths - self._parents:
            if not is_within(path, policy.hidden):
                rules.allow_path(path, READ if policy.is_read_only(path) else EVERYTHING)
        for path in shares:
            rules.allow_path(path, EVERYTHING)
        return rules.enforce

    def reset(self) -> None:
        self._undo.close()
