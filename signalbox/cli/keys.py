"""The command that changes the encryption key."""

import typer

from signalbox.cli.server import DatabaseUrl, DataDir, run_with_settings


def add_commands(app: typer.Typer) -> None:
    app.command("rotate-key")(_rotate_key)


def _rotate_key(context: typer.Context, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Seal every secret with a new key. Stop the server first.

    The new key is the first in SIGNALBOX_ENCRYPTION_KEY, or else a fresh one in the data directory.
    """
    from signalbox.key_rotation import rotate_key

    run_with_settings(context, rotate_key)
