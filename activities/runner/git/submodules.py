"""Checks out submodules one level at a time, because what each may reach depends on where its parent is from."""

from dataclasses import replace
from pathlib import Path

from activities.runner.git.commands import Git

_PATH_AND_URL = r'printf "%s\0%s\0" "$sm_path" "$(git config remote.origin.url)"'


async def check_out_submodules(git: Git, root: Path, step: str = "submodules") -> None:
    if not (root / ".gitmodules").exists():
        return
    failure = "A submodule could not be checked out."
    await git.run(step, root, "submodule", "--quiet", "update", "--init", "--jobs=4", failure=failure)
    listed = await git.run(f"{step}-list", root, "submodule", "--quiet", "foreach", _PATH_AND_URL, failure=failure)
    fields = listed.split("\0")[:-1]
    for number, (path, url) in enumerate(zip(fields[::2], fields[1::2], strict=True)):
        is_local = git.local_files and url.startswith(("file://", "/"))
        await check_out_submodules(replace(git, local_files=is_local), root / path, f"{step}.{number}")
