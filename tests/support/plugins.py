"""Makes plugins visible to a server as an installed package would be, without touching the environment."""

import os
from pathlib import Path

from tests.support import sample_nodes

_CHECKOUT = Path(__file__).parents[2]


def with_entry_points(directory, entries, package="test-plugin"):
    """Returns the environment for a server. `entries` maps names to `module:Class`."""
    info = directory / f"{package.replace('-', '_')}-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
    lines = "".join(f"{name} = {target}\n" for name, target in entries.items())
    (info / "entry_points.txt").write_text(f"[signalbox.nodes]\n{lines}")
    return {"PYTHONPATH": os.pathsep.join([str(directory), str(_CHECKOUT)])}


def with_test_plugin(directory):
    entries = {found.kind: f"{sample_nodes.__name__}:{found.__name__}" for found in sample_nodes.NODE_TYPES}
    return with_entry_points(directory, entries)
