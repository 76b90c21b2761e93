"""A Galaxy server on loopback, as far as `ansible-galaxy install` needs one."""

import hashlib
import io
import json
import tarfile

from tests.support.http_mock import Reply


def _archive(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            (info := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return data.getvalue()


def _listed(name, text):
    return {"name": name, "ftype": "file", "chksum_sha256": hashlib.sha256(text.encode()).hexdigest()}


class Galaxy:
    """All of it is in the namespace `acme`."""

    def __init__(self, mock):
        self.url, self._mock, self._releases = mock.url, mock, {}
        self._serve("/api/", {"available_versions": {"v1": "v1/", "v3": "v3/"}})
        mock.otherwise = Reply(404, {})

    def _serve(self, path, body):
        self._mock.replies[path] = Reply(200, body)
        return self.url + path

    def downloads(self):
        return [each.target.removeprefix("/download/") for each in self._mock.received if "/download/" in each.target]

    def release_role(self, version, files):
        """Of its one role, `acme.greet`."""
        url = self._serve(
            f"/download/greet-{version}", _archive({f"greet/{name}": each for name, each in files.items()})
        )
        (releases := self._releases.setdefault("role", [])).append({"name": version, "download_url": url})
        self._serve("/api/v1/roles/", {"results": [{"id": 1, "github_user": "acme", "github_repo": "greet"}]})
        self._serve("/api/v1/roles/1/versions/", {"results": releases})

    def release_collection(self, name, version, files, dependencies=None):
        about = {"namespace": "acme", "name": name, "version": version, "dependencies": dependencies or {}}
        index = json.dumps({"files": [_listed(*each) for each in files.items()], "format": 1})
        manifest = {"collection_info": about, "file_manifest_file": _listed("FILES.json", index), "format": 1}
        archive = _archive({"MANIFEST.json": json.dumps(manifest), "FILES.json": index, **files})
        path = f"/api/v3/collections/acme/{name}/"
        (releases := self._releases.setdefault(name, [])).append({"version": version})
        self._serve(path, {"updated_at": version})
        self._serve(f"{path}versions/", {"data": releases, "links": {}})
        release = {
            "namespace": {"name": "acme"},
            "collection": {"name": name},
            "version": version,
            "href": f"{path}versions/{version}/",
            "download_url": self._serve(f"/download/{name}-{version}.tar.gz", archive),
            "artifact": {"sha256": hashlib.sha256(archive).hexdigest()},
            "metadata": about,
        }
        self._serve(release["href"], release)
