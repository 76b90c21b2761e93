"""The user `admin`, whom the first start creates."""

import asyncio
import secrets

from api.passwords import hash_password
from signalbox.settings import Settings
from store.database import Database
from store.people import users
from store.people.events import Actor
from store.transaction import Tx
from temporal_workflows.errors import Invalid


async def create_first_admin(db: Database, settings: Settings) -> str | None:
    """Returns the password if it was made up here, since nobody else knows it."""
    if await db.read(users.everyone):
        return None
    given = settings.admin_password and settings.admin_password.get_secret_value()
    password = given or secrets.token_urlsafe(15)
    shortest, longest = users.SHORTEST_PASSWORD, users.LONGEST_PASSWORD
    if not shortest <= len(password) <= longest:
        raise Invalid(f"SIGNALBOX_ADMIN_PASSWORD must have {shortest} to {longest:,} characters.")
    created = await db.write(_create_admin_if_first, await asyncio.to_thread(hash_password, password))
    return password if created and not given else None


def _create_admin_if_first(tx: Tx, password_hash: str) -> bool:
    """Several processes may start at once."""
    if is_first := not users.everyone(tx):
        users.create(tx, Actor(), users.User(username="admin", name="Admin", admin=True), password_hash)
    return is_first
