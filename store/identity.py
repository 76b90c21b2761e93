"""What tells this installation from any other."""

import secrets

from sqlalchemy import select

from store.tables import installation
from store.transaction import Tx


def installation_id(tx: Tx) -> str:
    if not (known := tx.scalar(select(installation.c.id))):
        known = tx.insert(installation, id=secrets.token_hex(4))
    return str(known)
