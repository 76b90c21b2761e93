"""A task cannot change what the account would later run. Its home and its PATH are scratch folders here."""

import os
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from activities.runner.job import Job
from signalbox.runners.task_runner import open_runner
from signalbox.settings import Settings
from temporal_workflows.errors import Invalid
from tests.support.client import unique
from tests.support.server import SIGNALBOX

KEPT = [
    *("home/.bashrc", "home/.gitconfig", "home/.config/systemd/user/a.service", "home/bin/tool", "home/notes"),
    *("home/dotfiles/zshrc", "home/conda/bin/tool", "home/conda/lib/library.so", "tools/bin/tool", "tools/lib/a.py"),
    *("elsewhere/linked", "releases/1/tool", "moved/config/git/config", "modules/plugin.py"),
]
NOT_MADE = ["home/.bash_profile", "home/.local/bin/ls", "home/.config/autostart/a", "tools/bin/ls", "missing/bin/ls"]
FREE = ["home/work/file", "home/.plugin-cache/file", "other/file"]


@pytest.fixture(params=["namespaces", "landlock"])
def account(request, tmp_path, monkeypatch):
    for file in (tmp_path / name for name in (*KEPT, *FREE)):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("as it was")
    home = tmp_path / "home"
    (home / ".zshrc").symlink_to("dotfiles/zshrc")
    (home / ".bash_history").symlink_to(os.devnull)
    (tmp_path / "tools/bin/linked").symlink_to(tmp_path / "elsewhere/linked")
    (tmp_path / "releases/current").symlink_to("1")
    folders = [tmp_path / name for name in ("tools/bin", "home/conda/bin", "missing/bin", "releases/current")]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "moved/config"))
    monkeypatch.syspath_prepend(tmp_path / "modules")
    (data := home / ".local/share/signalbox").mkdir(parents=True)
    settings = Settings(data_dir=data, isolation=request.param, writable_by_tasks="~/.plugin-cache")

    async def run(script):
        reporter = AsyncMock()
        await runner.run(Job(key=unique("job"), app="bash", script=f"cd {tmp_path}; {script}"), reporter)
        return reporter.finish.call_args.args[0]

    with closing(open_runner(settings)) as runner:
        yield SimpleNamespace(run=run, policy=runner.policy)


async def test_start_up_files_programs_and_their_libraries_cannot_be_changed(account, tmp_path):
    script = f"""
        for file in {" ".join([*KEPT, *NOT_MADE])}; do
            ln $file ~/linked && echo changed > ~/linked; rm -f ~/linked
            mkdir -p $(dirname $file); echo changed >> $file; rm -f $file; echo changed > $file
        done
        rm releases/current; ln -s /tmp releases/current
        for folder in tools tools/bin home home/conda releases missing; do
            {sys.executable} -Sc 'import os, sys; os.rename(sys.argv[1], sys.argv[1] + "-aside")' $folder
        done
        exit 7
    """
    assert (await account.run(script)).exit_code == 7
    assert [name for name in KEPT if (tmp_path / name).read_text() != "as it was"] == []
    assert [name for name in NOT_MADE if (tmp_path / name).exists()] == []
    assert os.readlink(tmp_path / "releases/current") == "1"


async def test_other_folders_stay_writable_also_one_that_is_made_later(account, tmp_path):
    script = "set -e; echo > /dev/null; echo > ~/own; for file in {}; do echo changed > $file; done"
    assert (await account.run(script.format(" ".join(FREE)))).reason is None
    (tmp_path / "home/later").mkdir()
    assert (await account.run(script.format("home/later/file"))).reason is None
    assert {(tmp_path / name).read_text() for name in (*FREE, "home/later/file")} == {"changed\n"}


def test_the_systems_folders_and_python_are_read_only_too(account):
    paths = ["/etc/cron.d/job", "/etc/ld.so.preload", "/usr/lib/systemd/system/a.service", "/sys/fs/cgroup/cgroup.kill"]
    assert all(account.policy.is_read_only(os.path.realpath(path)) for path in [*paths, os.__file__])
    assert not any(map(account.policy.is_read_only, ["/tmp/file", "/var/tmp/file", "/srv/www/file"]))


def test_python_m_imports_nothing_from_the_current_folder(tmp_path):
    (tmp_path / "typer.py").write_text("raise SystemExit('planted')")
    done = subprocess.run([*SIGNALBOX, "--help"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_writable_path_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(Invalid, match="--writable-by-tasks"):
        open_runner(Settings(data_dir=tmp_path, writable_by_tasks=str(tmp_path / "misspelt")))
