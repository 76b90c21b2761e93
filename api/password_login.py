"""Checks a password within the limits on guesses, or sets one, and marks the browser that knows it."""

import asyncio
import hmac
import secrets
from contextlib import nullcontext
from ipaddress import IPv6Address, ip_address, ip_network

from fastapi import Request, Response

from api import cookies, passwords
from api.access import COOKIE, Caller, database_of
from api.edits import Edit
from api.views import people
from store.database import Database
from store.people import credentials, guesses, users
from store.transaction import Row, Tx
from temporal_workflows.errors import Conflict, Forbidden, Invalid, Unauthenticated

_MARK = "signalbox_known_{}"
# The most that a browser grants.
_MARK_SECONDS = 400 * 24 * 3600
# Strangers queue here, so that a known browser waits behind none of them for a thread.
_STRANGERS = asyncio.Semaphore(passwords.THREADS)


async def log_in(request: Request, response: Response, login: str, password: str) -> None:
    db = database_of(request)
    user = await db.read(users.by_login, login)
    browser = _known_browser(request, user)
    guess = guesses.Guess(login, browser or _address(request), is_known=bool(browser))
    if not (await _is_right(db, guess, password, user) and user):
        raise Unauthenticated(credentials.WRONG_LOGIN)
    response.set_cookie(COOKIE, await db.write(credentials.open_session, user), **cookies.flags(request))
    _mark_browser(request, response, user.id, user.password_hash)


async def confirm(caller: Caller, current_password: str) -> None:
    """For a change that would turn a stolen token or session into a login."""
    user = caller.user
    if not user.password_hash:
        # A first password would be a way past the provider's second factor, and past being disabled there.
        raise Forbidden("You log in through single sign-on, and cannot give yourself a password. Ask an admin.")
    if not current_password:
        raise Invalid('Your current password is required, as "current_password".')
    # A token can make more tokens, so they share one count.
    source = f"session {user.digest}" if caller.by_cookie else f"tokens of {user.id}"
    if not await _is_right(caller.db, guesses.Guess(user.username, source, is_known=True), current_password, user):
        raise Invalid("The current password is wrong.")


async def change_account(
    caller: Caller, response: Response, user_id: int, edit: Edit, password: str | None, current: str
) -> None:
    """A new password makes every browser a stranger, except the one in which its user set it."""
    sets_own_password = bool(password) and caller.user.id == user_id
    if sets_own_password:
        await confirm(caller, current)
    password_hash = await passwords.hashed(password)

    def update(tx: Tx) -> None:
        if sets_own_password and users.get(tx, user_id).password_hash != caller.user.password_hash:
            raise Conflict("Your password was changed at the same moment.")
        sent = edit.applied(lambda: people.user(caller, users.get(tx, user_id)))
        users.update(tx, caller.actor, user_id, sent, password_hash, caller.user.digest)

    await caller.db.write(update)
    if password_hash and sets_own_password and caller.by_cookie:
        _mark_browser(caller.request, response, user_id, password_hash)


async def _is_right(db: Database, guess: guesses.Guess, password: str, user: Row | None) -> bool:
    # A flood that is refused takes no turns at writing.
    await db.read(guesses.refuse_excess, guess)
    guess_id = await db.write(guesses.count, guess)
    async with nullcontext() if guess.is_known else _STRANGERS:
        is_right = await passwords.matches(password, user and user.password_hash)
    if is_right:
        await db.write(guesses.withdraw, guess_id)
    return is_right


def _mark_browser(request: Request, response: Response, user_id: int, password_hash: str) -> None:
    """A script sends no Origin. Semaphore's clients take the one Set-Cookie of a login for the session."""
    if "origin" in request.headers:
        mark = _signed(secrets.token_hex(16), password_hash)
        response.set_cookie(_MARK.format(user_id), mark, _MARK_SECONDS, **cookies.flags(request, "/api/auth/login"))


def _signed(browser: str, password_hash: str) -> str:
    """The salted hash is the key, so whoever knew an earlier password is a stranger again."""
    return f"{browser}.{hmac.new(password_hash.encode(), browser.encode(), 'sha256').hexdigest()}"


def _known_browser(request: Request, user: Row | None) -> str | None:
    if not (user and user.password_hash):
        return None
    mark = request.cookies.get(_MARK.format(user.id), "")
    browser = mark.partition(".")[0]
    return browser if hmac.compare_digest(mark.encode(), _signed(browser, user.password_hash).encode()) else None


def _address(request: Request) -> str:
    """Uvicorn has applied a trusted proxy's X-Forwarded-For. One IPv6 customer has a whole /64."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((address.packed, 64), strict=False))
    return str(address)
