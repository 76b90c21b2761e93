"""Inventories that are in no repository, as Semaphore allows."""

import pytest

from tests.apps.playbooks import HERE, ansible, inventory, log_of, play, say, write
from tests.rest.helpers import refused
from tests.semaphore.test_backup import by_name, restore


def restored_with(server, project, path):
    """Returns the project, its template's id and what the restore listed."""
    template = ansible(project, play(say("ran with {{ colour }}")), name="site")
    project.post("/schedules", {"name": "nightly", "template_id": template, "cron_format": "0 3 1 1 *"})
    backup = project.get("/backup")
    backup["inventories"][0] |= {"type": "file", "inventory": str(path), "template": "site"}
    restored, notes = restore(server.admin, backup)
    assert list(by_name(restored, "/schedules")) == ["nightly"]
    return restored, by_name(restored, "/templates")["site"]["id"], "\n".join(notes)


def test_an_absolute_path_is_read_on_the_runner(server, project, tmp_path):
    restored, template, notes = restored_with(server, project, tmp_path / "hosts")
    assert f'is read from "{tmp_path}/hosts"' in notes
    assert "does not exist on the runner" in log_of(restored.start_task(template), "error")
    write(tmp_path, {"hosts": HERE, "group_vars/all.yml": "colour: green"})
    assert "ran with green" in log_of(restored.start_task(template))


@pytest.mark.parametrize("path", ["../hosts", "~/hosts", ""])
def test_a_path_that_cannot_work_is_restored_and_listed(server, project, path):
    restored, template, notes = restored_with(server, project, path)
    assert 'needs an edit. "inventory" must be a path' in notes
    assert "The inventory " in log_of(restored.start_task(template), "error")
    (stored,) = restored.get("/inventory")
    assert "must be a path" in refused(restored.request("PUT", f"/inventory/{stored['id']}", stored), 400)["error"]
    restored.put(f"/inventory/{stored['id']}", {"inventory": "hosts"})


def test_a_path_that_is_hidden_from_tasks_is_refused(server, project, tmp_path):
    (tmp_path / "link").symlink_to(server.data_dir)
    template = ansible(project, play(), inventory_id=inventory(project, f"{tmp_path}/link", type="file"))
    assert "is hidden from tasks" in log_of(project.start_task(template), "error")
