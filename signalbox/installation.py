"""Opens what a data directory holds, and makes it on the first start."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from sqlalchemy import URL

from api.passwords import hash_password
from signalbox.data_directory import own_data_directory
from signalbox.node_types import load_node_types
from signalbox.settings import Settings
from store.database import Database
from store.encryption import Cipher, new_key
from store.people import users
from store.people.events import Actor
from store.secrets import check_key

KEY_FILE = "encryption.key"


@asynccontextmanager
async def open_installation(settings: Settings) -> AsyncIterator[Database]:
    with own_data_directory(settings.data_dir):
        default_url = URL.create("sqlite", database=str(settings.data_dir / "signalbox.db"))
        db = Database(settings.database_url or default_url, Cipher(encryption_keys(settings)), load_node_types())
        try:
            await db.read(check_key)
            yield db
        finally:
            db.close()


def encryption_keys(settings: Settings) -> list[str]:
    """Newest first. A key from outside goes before the one in the data directory, and takes over from it."""
    supplied = settings.encryption_key.get_secret_value().replace(",", " ").split() if settings.encryption_key else []
    path = settings.data_dir / KEY_FILE
    if not supplied and not path.exists():
        write_private(path, f"{new_key()}\n")
    return [*supplied, *(path.read_text().split() if path.exists() else [])]


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and on disk before anything can depend on it."""
    draft = path.with_suffix(".new")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


async def create_first_admin(db: Database, settings: Settings) -> str | None:
    """Returns the password if it was made up here, since nobody else knows it."""
    if await db.read(users.everyone):
        return None
    given = settings.admin_password and settings.admin_password.get_secret_value()
    password = given or secrets.token_urlsafe(15)
    admin = users.User(username="admin", name="Admin", admin=True)
    await db.write(users.create, Actor(), admin, await asyncio.to_thread(hash_password, password))
    return None if given else password
