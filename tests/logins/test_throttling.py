import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from store.people.guesses import FOR_A_NAME, FOR_A_NAME_FROM_A_SOURCE, FROM_A_SOURCE, IN_ALL, WINDOW
from store.tables import guesses
from tests.rest.helpers import PASSWORD, database, new_user, refused, stored_text, stranger
from tests.support.client import unique
from tests.support.server import SIGNALBOX


def browser(server, username, password=PASSWORD):
    api = stranger(server)
    # Its cookies are for the path of the public URL.
    api.http.base_url, api.http.headers["Origin"] = f"{server.url}/ops/api", server.url
    api.post("/auth/login", {"auth": username, "password": password})
    return api


@pytest.fixture
def proxied(apis):
    yield apis[1]
    with database(apis[1]) as db:
        db.execute(guesses.delete())


def attempt(api, name, password="wrong", via=None):
    headers = {"X-Forwarded-For": via} if via else {}
    return api.request("POST", "/auth/login", {"auth": name, "password": password}, headers=headers)


def repeat_guess(server, times, /, *differing):
    """Stores the last guess this many times in all, which spares as many hashes."""
    with database(server) as db:
        last = db.execute(select(guesses).order_by(guesses.c.expires.desc())).first()._asdict()
        copies = [last | {column: unique(column) + str(n) for column in ("id", *differing)} for n in range(times - 1)]
        db.execute(guesses.insert(), copies)


def test_parallel_guesses_at_two_processes_share_one_count_that_tells_nothing_of_who_exists(apis, proxied):
    name, answers = new_user(proxied.admin)["username"], []
    clients = [stranger(api) for api in apis]
    for login in (name, unique("nobody")):
        with ThreadPoolExecutor(16) as pool:
            tries = list(pool.map(attempt, clients * 8, [login, login, login.upper(), login.title()] * 4))
        assert Counter(answer.status_code for answer in tries) == {401: 10, 429: 6}
        answer = attempt(clients[0], login, PASSWORD)
        assert 800 < int(answer.headers["Retry-After"]) <= 900
        answers.append(refused(answer, 429, "Try again in 15 minutes"))
    assert answers[0] == answers[1]
    assert login not in stored_text(proxied)


def test_guesses_expire_and_are_deleted_and_logins_are_not_counted(server, admin):
    name, api = new_user(admin)["username"], stranger(server)
    refused(attempt(api, name), 401)
    repeat_guess(server, FOR_A_NAME_FROM_A_SOURCE)
    refused(attempt(api, name, PASSWORD), 429)
    with database(server) as db:
        db.execute(guesses.update().values(expires=datetime.now(UTC) + timedelta(seconds=30)))
        assert 0 < int(attempt(api, name).headers["Retry-After"]) <= 30
        db.execute(guesses.update().values(expires=datetime.now(UTC) - WINDOW))
        stranger(server).post("/auth/login", {"auth": name, "password": PASSWORD})
        assert db.scalar(select(func.count()).select_from(guesses)) == 0


@pytest.mark.parametrize(
    ("most", "differing", "other_name", "other_address"),
    [
        (FOR_A_NAME_FROM_A_SOURCE, [], 401, 401),
        (FOR_A_NAME, ["source"], 401, 429),
        (FROM_A_SOURCE, ["login"], 429, 401),
        (IN_ALL, ["login", "source"], 429, 429),
    ],
)
def test_no_limit_that_strangers_reach_keeps_a_known_browser_out(proxied, most, differing, other_name, other_address):
    name = new_user(proxied.admin)["username"]
    known, guesser = browser(proxied, name), stranger(proxied)
    known.post("/auth/logout")
    refused(attempt(guesser, name), 401)
    repeat_guess(proxied, most - 1, *differing)
    refused(attempt(guesser, name), 401)
    refused(attempt(guesser, name, PASSWORD), 429, "logged in before")
    refused(attempt(guesser, "someone-else"), other_name)
    refused(attempt(guesser, name, via="192.0.2.1"), other_address)
    assert attempt(known, name, PASSWORD).status_code == 204


def test_a_browser_is_known_for_one_user_and_one_password_and_has_a_limit_too(proxied):
    user, other = new_user(proxied.admin), new_user(proxied.admin)
    name, mark = user["username"], f"signalbox_known_{user['id']}"
    here, earlier, forger = browser(proxied, name), browser(proxied, name), stranger(proxied)
    here.post(f"/users/{user['id']}/password", {"password": "a new one", "current_password": PASSWORD})
    refused(attempt(forger, name), 401)
    repeat_guess(proxied, FOR_A_NAME, "source")
    forger.http.cookies[mark] = browser(proxied, other["username"]).http.cookies[f"signalbox_known_{other['id']}"]
    refused(attempt(forger, name, "a new one"), 429)
    refused(attempt(earlier, name, "a new one"), 429)
    refused(attempt(here, name), 401)
    repeat_guess(proxied, FOR_A_NAME_FROM_A_SOURCE)
    assert "logged in before" not in refused(attempt(here, name, "a new one"), 429)["error"]
    proxied.admin.post(f"/users/{user['id']}/password", {"password": "a newer one"})
    browser(proxied, name, "a newer one")


def test_the_current_password_cannot_be_guessed_with_tokens_and_its_owner_is_not_locked_out(proxied):
    user = new_user(proxied.admin)
    owner, thief = browser(proxied, user["username"]), stranger(proxied)

    def change(api, current):
        return api.request(
            "POST", f"/users/{user['id']}/password", {"password": "a new one", "current_password": current}
        )

    def take_new_token():
        thief.http.headers["Authorization"] = f"Bearer {owner.post('/user/tokens')['id']}"

    take_new_token()
    refused(change(thief, "a guess"), 400, "wrong")
    repeat_guess(proxied, FOR_A_NAME_FROM_A_SOURCE)
    take_new_token()
    refused(change(thief, PASSWORD), 429)
    assert change(owner, PASSWORD).status_code == 204


def test_only_a_named_proxy_says_where_a_request_comes_from(apis, proxied):
    for server, forwarded, source in [
        (apis[0], "192.0.2.1", "127.0.0.1"),
        (proxied, "198.51.100.7, 192.0.2.1, 10.9.3.3", "192.0.2.1"),
        (proxied, "2001:db8::1:2:3:4", "2001:db8::/64"),
        (proxied, "::ffff:192.0.2.2", "192.0.2.2"),
        (proxied, "x" * 5000, "unknown"),
    ]:
        refused(attempt(stranger(server), "someone", via=forwarded), 401)
        with database(server) as db:
            assert db.scalars(guesses.delete().returning(guesses.c.source)).all() == [source]


def test_reset_password_lifts_every_block(proxied):
    name = new_user(proxied.admin)["username"]
    refused(attempt(stranger(proxied), "someone"), 401)
    repeat_guess(proxied, FROM_A_SOURCE, "login")
    refused(attempt(stranger(proxied), name, PASSWORD), 429)
    said = subprocess.check_output([*SIGNALBOX, "reset-password", name], env=proxied.env, text=True)
    browser(proxied, name, said.partition("with the password ")[2].split()[0])
