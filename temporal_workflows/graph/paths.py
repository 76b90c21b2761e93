"""An execution's path: `deploy` in the main flow, `each/body[3]/deploy` in the fourth pass of a branch."""


def pass_prefix(opener_path: str, label: str, index: int) -> str:
    return f"{opener_path}/{label}[{index}]/"


def call_path(control_path: str, index: int) -> str:
    return f"{control_path}#{index}"


def caller_of(path: str) -> str:
    """The path of the control node that made this call."""
    return path.rpartition("#")[0]


def prefix_of(path: str, depth: int) -> str:
    """The prefix that `path` shares with its neighbours in the enclosing pass at this depth."""
    return "".join(f"{part}/" for part in path.split("/")[: 2 * depth])


def beside(path: str, key: str) -> str:
    """The path of another node in the same pass."""
    return path[: path.rfind("/") + 1] + key


def key_of(path: str) -> str:
    return path.rpartition("/")[2]


def opener_of(path: str) -> str:
    return path.rsplit("/", 2)[0]


def pass_of(path: str) -> tuple[str, int]:
    """The label and the number of the innermost pass."""
    label, _, index = path.rsplit("/", 2)[1].partition("[")
    return label, int(index[:-1])


def is_in_branch(path: str) -> bool:
    return "/" in path
