"""`signalbox copy-database`: moves an installation from SQLite to PostgreSQL."""

from signalbox.installation.opening import database_url, open_installation, require_installation
from signalbox.settings import Settings
from store.backends import is_postgres
from store.copying import copy_rows
from store.runs import runs
from temporal_workflows.errors import Invalid


async def copy_database(settings: Settings) -> None:
    source = settings.model_copy(update={"database_url": None})
    require_installation(source)
    if not is_postgres(database_url(settings)):
        raise Invalid("Name the PostgreSQL database to copy into in SIGNALBOX_DATABASE_URL.")
    async with open_installation(source) as db:
        unfinished = len(await db.read(runs.started_and_unfinished))
        rows = copy_rows(database_url(source), database_url(settings))
    print(f"Copied {rows:,} rows. The SQLite file is unchanged, and the encryption key stays the same.")
    if unfinished:
        print(
            f"Runs that are unfinished: {unfinished}. They go on only with the same data directory, "
            "so let them end under `signalbox serve` before you move that too."
        )
