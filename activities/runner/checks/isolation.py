"""What this machine's kernel is too old to keep a task from."""

from socket import gethostname

from activities.runner.isolation.policy import Policy
from activities.runner.isolation.reach import gaps
from temporal_workflows.findings import Finding


def check(policy: Policy) -> list[Finding]:
    """Where there is no isolation at all, the check of the runner says so."""
    return [
        Finding(
            status="warning",
            check="runner",
            subject=gethostname(),
            message=f"On this system a task can still {gap}.",
            fix=f"To prevent that, run tasks on {need}.",
        )
        for gap, need in (gaps(policy) if policy.means != "none" else ())
    ]
