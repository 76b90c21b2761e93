"""A fault put into the processes under test, to show that the suite can fail."""

from activities.runner.workdir import Workdir


def break_attach():
    """A worker or runner that picks a job up forgets what was launched for it, and so launches it again."""
    locked = Workdir.locked

    def afresh(workdir):
        workdir.path.with_suffix(".journal").unlink(missing_ok=True)
        workdir.expect()
        return locked(workdir)

    Workdir.locked = afresh
