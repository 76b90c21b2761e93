"""Makes a policy's sandboxes. Run as a program, it tries one, and fails with the reason if the system refuses."""

import json
import subprocess
import sys
from collections.abc import Callable

from activities.runner.isolation.landlock import Landlock
from activities.runner.isolation.namespaces import Namespaces
from activities.runner.isolation.policy import Policy, Sandbox
from activities.runner.isolation.reach import Reach


def sandbox_maker(policy: Policy) -> Callable[[], Sandbox]:
    """Does the work that all sandboxes share. Making one may confine the calling process for good."""
    if policy.means == "none":
        return Sandbox
    reach = Reach(policy)

    def make() -> Sandbox:
        sandbox = Namespaces(policy) if policy.means == "namespaces" else Landlock(policy)
        reach.limit()
        return sandbox

    return make


def _try(policy: Policy) -> None:
    try:
        confine = sandbox_maker(policy)().prepare([f"{policy.root}/jobs"], None)
        subprocess.run(["/bin/sh", "-c", ":"], preexec_fn=confine, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(getattr(error, "strerror", None) or str(error))


if __name__ == "__main__":
    _try(Policy(*json.loads(sys.argv[1])))
