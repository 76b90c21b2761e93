"""Limits on password guesses. A try counts from before its check, so parallel ones gain nothing.

Names are counted as they are typed, whether or not a user has them, so a refusal tells nothing about who exists.
"""

import hashlib
import math
import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, func, select

from store.tables import guesses
from store.transaction import Row, Tx
from temporal_workflows.errors import Throttled

WINDOW = timedelta(minutes=15)
FOR_A_NAME_FROM_A_SOURCE = 10
FOR_A_NAME = 50
FROM_A_SOURCE = 100
IN_ALL = 10_000


@dataclass(frozen=True)
class Guess:
    login: str
    source: str
    is_known: bool
    """The source is a browser, a session or the tokens of this user. What strangers do never counts against it."""


def refuse_excess(tx: Tx, guess: Guess) -> None:
    name, source = guesses.c.login == _digest(tx, guess.login), guesses.c.source == guess.source
    strangers = ~guesses.c.is_known
    limits: list[tuple[ColumnElement[bool], int]] = (
        [(source, FOR_A_NAME_FROM_A_SOURCE)]
        if guess.is_known
        else [
            (name & source, FOR_A_NAME_FROM_A_SOURCE),
            (name & strangers, FOR_A_NAME),
            (source, FROM_A_SOURCE),
            (strangers, IN_ALL),
        ]
    )
    newest_first = select(guesses.c.expires).where(guesses.c.expires > tx.now).order_by(guesses.c.expires.desc())
    ends = [tx.scalar(newest_first.where(counted).offset(most - 1).limit(1)) for counted, most in limits]
    if end := max(filter(None, ends), default=None):
        seconds = math.ceil((end - tx.now).total_seconds())
        wait = "a minute" if seconds <= 60 else f"{math.ceil(seconds / 60)} minutes"
        other_way = "" if guess.is_known else ", or use a browser in which you have logged in before"
        raise Throttled(f"There were too many wrong passwords. Try again in {wait}{other_way}.", seconds)


def count(tx: Tx, guess: Guess) -> str:
    """Returns its id, for `withdraw`."""
    refuse_excess(tx, guess)
    tx.run(guesses.delete().where(guesses.c.expires <= tx.now))
    guess_id = secrets.token_hex(16)
    columns = vars(guess) | {"login": _digest(tx, guess.login)}
    tx.insert(guesses, id=guess_id, **columns, expires=tx.now + WINDOW)
    return guess_id


def withdraw(tx: Tx, guess_id: str) -> None:
    """Only the right one. The others may be a stranger's, from behind the same address."""
    tx.run(guesses.delete().where(guesses.c.id == guess_id))


def forget_about(tx: Tx, user: Row) -> None:
    tx.run(guesses.delete().where(guesses.c.login.in_([_digest(tx, name) for name in (user.username, user.email)])))


def forget_all(tx: Tx) -> None:
    tx.run(guesses.delete())


def _digest(tx: Tx, login: str) -> str:
    """The database's own lower case, so that each spelling which finds a user shares one count."""
    return hashlib.sha256(tx.scalar(select(func.lower(login))).encode()).hexdigest()
