"""The one script that every task runs, and what it leaves behind for the checks."""

from contextlib import suppress
from pathlib import Path

import psutil

from activities.runner.workdir import remove

UNTIL_STOPPED, UNTIL_RELEASED, UNTIL_WIPED, FILLING = "stopped", "released", "wiped", "filling"

# One that fills its disk goes into the reserve and leaves the last megabytes, so that its neighbours' ends are certain.
# The kernel's lock is held by all of a task's processes, so it also shows one that should have been dead.
_SCRIPT = f"""
for each; do declare "$each"; done
echo "$name" >> launches
if [ "$lock" != none ]; then
    exec 9> "lock-$lock"
    flock -n 9 || echo "$name" >> clashes
fi
echo "$name begins"
case $stay in
    {UNTIL_STOPPED}) setsid bash -c 'trap "" TERM; exec sleep 3600' & sleep 3600 ;;
    {UNTIL_RELEASED}) flock -s "gate-${{name%%.*}}" true ;;
    {UNTIL_WIPED}) while [ -d "$HOME" ]; do sleep 0.2; done; flock -s "gate-${{name%%.*}}" true ;;
    {FILLING}) while sleep 0.02; do
        (( $(stat -f -c '%a * %S' ~) > 8 << 20 )) && head -c 2M /dev/zero >> ~/hoard
    done ;;
    *) sleep "$stay" ;;
esac
echo "{{\\"name\\": \\"$name\\"}}" > "$SEMAPHORE_OUTPUTS_FILE"
echo "$name ends"
exit "$code"
"""


class Witness:
    def __init__(self, directory):
        self._deployment, self.directory = directory, directory / "witness"
        self.directory.mkdir()
        self.disks = []
        for name in ("launches", "clashes"):
            (self.directory / name).touch()

    def template(self, project, **fields):
        survey = [{"name": name, "required": True} for name in ("name", "stay", "code", "lock")]
        return project.template(f"cd '{self.directory}'{_SCRIPT}", survey_vars=survey, stop_grace_seconds=1, **fields)

    def launches(self, case=None):
        """Names such as `loop-7.pass2`, in the order of their starts."""
        names = (self.directory / "launches").read_text().split()
        return [name for name in names if case is None or name.startswith(f"{case}.")]

    def clashes(self):
        return (self.directory / "clashes").read_text().split()

    def wipe(self, run_id):
        """Delete the folders of a run's running tasks, and all that their runners keep beside them."""
        for home in set(self._homes(run_id).values()):
            (disk,) = (disk for disk in self.disks if home.is_relative_to(disk.mount_point))
            folder = disk.path / home.parent.relative_to(disk.mount_point)
            # In one step, or the task would see its home go and write its outputs into what is left.
            remove(folder.rename(disk.path / folder.name))
            for path in folder.parent.glob(f"{folder.name}.*"):
                remove(path)

    def processes(self, run_id=None):
        """From the process table: those of one run's tasks, or of any task."""
        return [*self._homes(run_id)]

    def _homes(self, run_id):
        found = {}
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                env = process.environ()
                of_run = env.get("SEMAPHORE_WORKFLOW_RUN_ID")
                if of_run and env["HOME"].startswith(str(self._deployment)) and run_id in (None, int(of_run)):
                    found[process.pid] = Path(env["HOME"])
        return found
