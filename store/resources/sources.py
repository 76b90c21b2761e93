"""Where a task's code and hosts come from."""

import os
import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, model_validator

from store.resources.base import Resource
from temporal_workflows.errors import Invalid
from temporal_workflows.limits import MB
from temporal_workflows.marks import marks, refers_to
from temporal_workflows.nodes.contract import Project
from temporal_workflows.wire import GitBranch, Line, Name, OptionalId, RepositoryPath

KeyId = Annotated[OptionalId, refers_to("key")]
WORKSPACE_TYPES = ("terraform-workspace", "tofu-workspace", "terragrunt-workspace")


def _git_url(url: str) -> str:
    url = url.strip()
    if not url or url.startswith("-") or not url.isprintable():
        raise ValueError("it must be a git URL, or the absolute path of a folder")
    if re.search(r"://[^/:]*:[^/]+@", url):
        raise ValueError("it holds a password, which every member could read; put that in a key")
    return url


def _is_relative(path: str) -> bool:
    try:
        return bool(TypeAdapter(RepositoryPath).validate_python(path))
    except ValidationError:
        return False


class Repository(Resource):
    kind = "repository"

    name: Name
    git_url: Annotated[
        Line,
        AfterValidator(_git_url),
        Field(description="A path is a bare repository, or else a folder used in place."),
    ]
    git_branch: GitBranch = ""
    ssh_key_id: KeyId = None

    @property
    def is_folder(self) -> bool:
        """Whether it is used in place, and so has no commit. The server decides, as a manifest must know beforehand.

        Only its name tells of a path that is on another machine.
        """
        if not (path := self.git_url).startswith("/"):
            return False
        if not os.path.isdir(path):
            return not path.rstrip("/").endswith(".git")
        return not (os.path.isfile(f"{path}/HEAD") and os.path.isdir(f"{path}/objects"))

    @property
    def runner_url(self) -> str:
        """To a runner, every path is a folder."""
        is_bare = self.git_url.startswith("/") and not self.is_folder
        return PurePosixPath(self.git_url).as_uri() if is_bare else self.git_url

    def check_choice(self, branch: str | None, commit: str | None = None) -> None:
        """Its own `git_branch` is no choice: Semaphore's clients send one with every repository, and echo it."""
        if commit or branch not in (None, "", self.git_branch):
            self.refuse_if_folder("commit_hash" if commit else "git_branch")

    def refuse_if_folder(self, field: str) -> None:
        if self.is_folder:
            raise Invalid(
                f'"{field}" cannot be set: the repository "{self.name}" is a folder, which is used as it is. '
                f"To check out a commit of it, change its URL to file://{self.git_url}."
            )

    def check(self, project: Project) -> None:
        """GitHub takes a token in place of the username."""
        if re.search(r"://(gh[pousr]_|github_pat_)\w{30,}:?@", self.git_url):
            raise Invalid('"git_url" holds a token, which every member could read. Put that in a key.')


class Inventory(Resource):
    kind = "inventory"

    name: Name
    type: Literal["static", "static-yaml", "file", "terraform-workspace", "tofu-workspace", "terragrunt-workspace"] = (
        "static"
    )
    inventory: Annotated[str, Field(max_length=4 * MB, description="Text, a path or a workspace.")] = ""
    ssh_key_id: KeyId = None
    become_key_id: KeyId = None
    repository_id: Annotated[OptionalId, refers_to("repository")] = None
    template_id: Annotated[OptionalId, marks(belongs_to="template")] = None

    @model_validator(mode="after")
    def _check_workspace(self) -> Self:
        if self.type in WORKSPACE_TYPES and not _is_relative(self.inventory):
            raise ValueError('"inventory" must be the name of a workspace, with no ".." and no leading "/" or "-"')
        return self

    @property
    def is_on_runner(self) -> bool:
        """It is a file of the machine on which the task runs, and of no repository."""
        return self.type == "file" and self.inventory.startswith("/")

    def needs_edit(self) -> str | None:
        path = self.inventory.lstrip("/")
        if self.type == "file" and (self.inventory.startswith("~") or not _is_relative(path)):
            return (
                '"inventory" must be a path inside the repository or an absolute path on the runner, '
                'with no ".." and no leading "~" or "-".'
            )
        return None

    def check(self, project: Project) -> None:
        """`template_id` is no reference, or an inventory and its template would keep each other for ever."""
        if self.template_id and project.find("template", self.template_id) is None:
            raise Invalid(f"This project has no template with the id {self.template_id}.")
