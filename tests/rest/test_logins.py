import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from api.passwords import hash_password
from store.people import users
from store.people.events import Actor
from store.tables import credentials
from tests.rest.helpers import PASSWORD, browser, database, in_store, new_user, refused, stored_text, stranger
from tests.support.client import Api, unique


@pytest.fixture
def user(admin):
    return new_user(admin, email=f"{unique('mail')}@example.com")


def bearer(server, token):
    return stranger(server).request("GET", "/user", headers={"Authorization": f"Bearer {token}"})


def test_login_by_email_sets_a_guarded_cookie_and_logout_ends_the_session(server, user):
    api = stranger(server)
    assert api.get("/auth/login") == {"oidc_providers": [], "login_with_password": True}
    response = api.request("POST", "/auth/login", {"auth": user["email"].upper(), "password": PASSWORD})
    cookie = response.headers["set-cookie"]
    assert response.status_code == 204
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    assert api.get("/user") == {**user, "can_create_project": False, "can_change_password": True}
    session = response.cookies["semaphore"]
    refused(bearer(server, session), 401)
    api.post("/auth/logout")
    refused(api.request("GET", "/user", headers={"Cookie": f"semaphore={session}"}), 401)


def test_a_wrong_password_and_an_unknown_user_get_the_same_answer(server, admin, user):
    no_password = new_user(admin, password=None)
    answers = [
        refused(stranger(server).request("POST", "/auth/login", {"auth": name, "password": password}), 401)
        for name, password in [(user["username"], "no"), ("nobody", "no"), ("", ""), (no_password["username"], "")]
    ]
    assert all(answer == answers[0] for answer in answers)


def test_a_session_ends_after_seven_idle_days_and_use_renews_it(server, user):
    api = browser(server, user["username"])

    def idle_for(days):
        used, own = datetime.now(UTC) - timedelta(days=days), credentials.c.account_id == user["id"]
        with database(server) as db:
            db.execute(credentials.update().where(own).values(used=used))
            response = api.request("GET", "/user")
            after = db.scalar(select(credentials.c.used).where(own))
        return response.status_code, after > used

    assert idle_for(0.01) == (200, False)
    assert idle_for(6.9) == (200, True)
    assert idle_for(7.1) == (401, False)


def test_a_cookie_does_not_count_from_another_origin(server, admin, user):
    api = browser(server, user["username"])
    for origin in ("http://127.0.0.1:1", "https://example.com", "null", "http://["):
        refused(api.request("POST", "/user/tokens", headers={"Origin": origin}), 403, "Origin")
        login = {"auth": user["username"], "password": PASSWORD}
        refused(stranger(server).request("POST", "/auth/login", login, headers={"Origin": origin}), 403, "Origin")
    assert api.get("/user/tokens") == []
    api.post("/user/tokens", headers={"Origin": server.url})
    assert "origin" not in api.request("POST", "/user/tokens").raise_for_status().request.headers
    admin.post("/user/tokens", headers={"Origin": "https://example.com"})


def test_a_token_is_shown_once_and_no_secret_is_stored_in_the_clear(server, user):
    api = browser(server, user["username"])
    token = api.post("/user/tokens", {"name": "ci"})
    assert re.fullmatch(r"[a-z0-9_-]{43}=", token["id"])
    assert api.get("/user/tokens") == [{**token, "id": token["id"][:8]}]
    assert bearer(server, token["id"].upper()).json()["id"] == user["id"]
    refused(bearer(server, token["id"][:8]), 401)
    stored = stored_text(server)
    assert not any(secret in stored for secret in (token["id"], api.http.cookies["semaphore"], PASSWORD))


@pytest.mark.parametrize("length", [8, 44])
def test_only_its_owner_revokes_a_token(server, admin, user, length):
    api = browser(server, user["username"])
    token = api.post("/user/tokens")["id"]
    refused(admin.request("DELETE", f"/user/tokens/{token[:length]}"), 404)
    api.delete(f"/user/tokens/{token[:length]}")
    refused(bearer(server, token), 401)


def test_a_new_password_ends_the_other_sessions(server, user):
    here, there = browser(server, user["username"]), browser(server, user["username"])
    here.post(f"/users/{user['id']}/password", {"password": "a new one", "current_password": PASSWORD})
    assert here.get("/user")
    refused(there.request("GET", "/user"), 401)
    refused(there.request("POST", "/auth/login", {"auth": user["username"], "password": PASSWORD}), 401)
    browser(server, user["username"], "a new one")


@pytest.mark.parametrize("is_admin", [False, True])
def test_a_token_or_a_session_alone_cannot_set_its_users_password(server, admin, is_admin):
    user = new_user(admin, admin=is_admin)
    own, name = f"/users/{user['id']}", user["username"]
    for api in (browser(server, name), Api.log_in(server.url, name, PASSWORD)):
        for method, path in (("POST", f"{own}/password"), ("PUT", own)):
            refused(api.request(method, path, {"password": "a new one"}), 400, '"current_password"')
            refused(api.request(method, path, {"password": "a new one", "current_password": "a guess"}), 400, "wrong")
    browser(server, name).put(own, {"password": "a new one", "current_password": PASSWORD})
    browser(server, name, "a new one")
    admin.delete(own)


def test_a_password_has_at_least_eight_characters_wherever_it_is_set(server, admin, user):
    own, short = f"/users/{user['id']}", {"password": "7 short"}
    for api, more in ((admin, {}), (browser(server, user["username"]), {"current_password": PASSWORD})):
        for method, path in (("POST", f"{own}/password"), ("PUT", own)):
            refused(api.request(method, path, short | more), 400, '"password"', "at least 8")
    refused(admin.request("POST", "/users", {"username": "short", **short}), 400, "at least 8")


def test_a_short_password_from_before_still_logs_in_and_can_be_changed(server, user):
    in_store(server, users.set_password, Actor(), user["id"], hash_password("a"), "")
    api = browser(server, user["username"], "a")
    api.post(f"/users/{user['id']}/password", {"password": PASSWORD, "current_password": "a"})
    browser(server, user["username"])
