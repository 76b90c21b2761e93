"""`signalbox resume-triggers`: the last step after `signalbox restore`. The server may be running."""

from signalbox.installation.opening import open_database, require_installation
from signalbox.settings import Settings
from store.triggers.resuming import resume_installation


async def resume_triggers(settings: Settings) -> None:
    require_installation(settings)
    async with open_database(settings) as db:
        resumed, not_resumed = await db.write(resume_installation)
    print(f"Schedules and webhooks that are active again: {resumed}.", *not_resumed, sep="\n")
