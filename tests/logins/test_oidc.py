import base64
import json
import subprocess
import time
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import OctKey
from pydantic import ValidationError

from api.oidc.client import identity_from
from api.oidc.providers import Provider
from signalbox.settings import Settings
from store.encryption import Cipher
from temporal_workflows.wire import explain
from tests.rest.helpers import PASSWORD, new_user, refused
from tests.support.client import Api, unique
from tests.support.http_mock import Reply
from tests.support.oidc import CLIENT_SECRET, DISCOVERY, new_key
from tests.support.server import SIGNALBOX


class Visitor(Api):
    """A browser whose way back from the provider leads to the other API process."""

    def __init__(self, apis):
        self.apis, self.home = apis, f"{apis[0].url}/ops"
        headers = {"Origin": apis[0].url}
        super().__init__(httpx.Client(base_url=f"{self.home}/api", headers=headers, verify=False, trust_env=False))

    def set_out(self, provider="corp", **params):
        return self.at_provider(self.request("GET", f"/auth/oidc/{provider}/login", params=params).headers["location"])

    def at_provider(self, url):
        return httpx.URL(self.http.get(url).headers["location"])

    def come_back(self, url):
        """Returns the page that it ends on."""
        location = self.http.get(url.copy_with(port=self.apis[1].port)).headers["location"]
        assert location.startswith(f"{self.home}/")
        return location.removeprefix(self.home)

    def log_in(self, provider="corp", **params):
        return self.come_back(self.set_out(provider, **params))

    def set_out_to_connect(self):
        return self.at_provider(self.post("/auth/oidc/corp/connect", {"current_password": PASSWORD})["url"])

    def is_turned_away(self, page, reason):
        assert (urlsplit(page).path, parse_qs(urlsplit(page).query)["error"]) == ("/login", [reason])
        refused(self.request("GET", "/user"), 401)


@pytest.fixture
def visitor(apis):
    return Visitor(apis)


@pytest.fixture
def admin(apis):
    return apis[0].admin


@pytest.fixture(autouse=True)
def corp(providers):
    name = unique("ada")
    person = {"preferred_username": name, "name": "Ada", "email": f"{name}@corp.example", "email_verified": True}
    for provider in providers:
        provider.reset()
        provider.claims = {"sub": unique("subject"), **person}
    return providers[0]


def test_a_first_login_makes_a_plain_user_who_can_get_a_token_but_no_password(apis, admin, visitor, corp):
    offered = {"id": "corp", "name": "Log in with Corp", "login_url": f"{visitor.home}/api/auth/oidc/corp/login"}
    assert visitor.get("/auth/login")["oidc_providers"][0] == offered
    assert visitor.log_in(**{"return": "/project/1/runs?status=failed#top"}) == "/project/1/runs?status=failed#top"
    assert [(cookie.name, cookie.path) for cookie in visitor.http.cookies.jar] == [("semaphore", "/ops")]
    user = visitor.get("/user")
    assert (user["username"], user["email"]) == (corp.claims["preferred_username"], corp.claims["email"])
    assert (user["admin"], user["external"], user["can_change_password"], visitor.get("/projects")) == (
        False,
        True,
        False,
        [],
    )
    refused(visitor.request("POST", f"/users/{user['id']}/password", {"password": PASSWORD}), 403, "single sign-on")
    refused(visitor.request("PUT", f"/users/{user['id']}", {"password": PASSWORD}), 403, "single sign-on")
    command = [*SIGNALBOX, "login", "--with-token", visitor.home]
    env = apis[0].env | {"XDG_CONFIG_HOME": str(apis[0].directory), "HOME": str(apis[0].directory)}
    said = subprocess.check_output(command, input=visitor.post("/user/tokens")["id"], env=env, text=True)
    assert user["username"] in said


def test_an_account_follows_issuer_and_subject_and_nothing_else(apis, visitor, corp, providers):
    visitor.log_in()
    providers[1].claims, first = dict(corp.claims), dict(corp.claims)
    corp.claims |= {"preferred_username": "admin", "email": "new@elsewhere.example"}
    corp.key, again = new_key(), Visitor(apis)
    again.log_in()
    assert again.get("/user") == visitor.get("/user")
    other = Visitor(apis)
    other.is_turned_away(other.log_in("public"), "no_account")
    corp.claims = first | {"sub": "a successor"}
    other.is_turned_away(other.log_in(), "taken")


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"nonce": "another"}, "invalid"),
        ({"nonce": None}, "invalid"),
        ({"aud": "another client"}, "invalid"),
        ({"iss": "https://another.example"}, "invalid"),
        ({"exp": int(time.time()) - 600}, "invalid"),
        ({"exp": None}, "invalid"),
        ({"sub": None}, "invalid"),
        ({"sub": "a\0b"}, "invalid"),
        ({"sub": "s" * 5000}, "invalid"),
        ({"email_verified": False}, "no_account"),
        ({"email_verified": "false"}, "no_account"),
        ({"email_verified": None}, "no_account"),
        ({"email": "ada@evilcorp.example", "groups": "devops"}, "no_account"),
        ({"email": "corp.example"}, "no_account"),
        ({"preferred_username": "ADMIN"}, "taken"),
        ({"preferred_username": "two words"}, "no_username"),
    ],
)
def test_a_token_that_falls_short_logs_nobody_in(visitor, corp, claims, reason):
    corp.claims |= claims
    visitor.is_turned_away(visitor.log_in(), reason)


def test_only_the_providers_own_signature_counts(visitor, corp):
    def unsigned(claims):
        parts = [base64.urlsafe_b64encode(json.dumps(part).encode()) for part in ({"alg": "none"}, claims)]
        return b".".join([*parts, b""]).decode().replace("=", "")

    for corp.sign in (
        lambda claims: jwt.encode({"alg": "RS256", "kid": "first"}, claims, new_key()),
        lambda claims: jwt.encode({"alg": "HS256", "kid": "first"}, claims, OctKey.import_key(CLIENT_SECRET)),
        unsigned,
        lambda _: None,
    ):
        visitor.is_turned_away(visitor.log_in(), "invalid")


def test_only_the_browser_that_set_out_comes_back_and_only_once(apis, visitor):
    back, second_tab, other = visitor.set_out(), visitor.set_out(), Visitor(apis)
    other.is_turned_away(other.come_back(back), "expired")
    other.is_turned_away(
        other.come_back(other.set_out().copy_set_param("code", visitor.set_out().params["code"])), "invalid"
    )
    for state in ("", "é", back.params["state"] + "x"):
        visitor.is_turned_away(visitor.come_back(back.copy_set_param("state", state)), "expired")
    visitor.is_turned_away(visitor.come_back(back.copy_with(path=back.path.replace("corp", "public"))), "expired")
    assert visitor.come_back(back) == visitor.come_back(second_tab) == "/"
    visitor.post("/auth/logout")
    visitor.is_turned_away(visitor.come_back(back), "expired")


def test_a_trip_ends_after_ten_minutes_whatever_the_browser_keeps(apis, visitor):
    back, cipher = visitor.set_out(), Cipher([apis[0].env["SIGNALBOX_ENCRYPTION_KEY"]])
    (cookie,) = visitor.http.cookies.jar
    trip = json.loads(cipher.open(cookie.value.strip('"')))
    cookie.value = cipher.seal(json.dumps(trip | {"expires": trip["expires"] - 601}))
    visitor.is_turned_away(visitor.come_back(back), "expired")


def test_a_provider_that_is_down_or_refuses_is_explained(apis, visitor, corp):
    def start(provider):
        return visitor.request("GET", f"/auth/oidc/{provider}/login").headers["location"].removeprefix(visitor.home)

    visitor.is_turned_away(start("gone"), "unreachable")
    refused(visitor.request("GET", "/auth/oidc/unknown/login"), 404)
    page = visitor.come_back(visitor.set_out(**{"return": "/inbox"}).copy_set_param("error", "access_denied"))
    assert page == "/login?error=denied&return=%2Finbox"
    for reply, reason in [(Reply(503), "unreachable"), (Reply(body=b"<html>"), "invalid"), (Reply(body=[]), "invalid")]:
        corp.mock.replies["/token"] = reply
        visitor.is_turned_away(visitor.log_in(), reason)
    corp.mock.replies[DISCOVERY].body["issuer"] = "https://another.example"
    visitor.is_turned_away(start("corp"), "invalid")
    log = apis[0].output() + apis[1].output()
    assert "another.example" in log and CLIENT_SECRET not in log and "the-access-token" not in log


def test_a_login_never_leads_out_of_the_app(visitor):
    for wanted in (
        "https://x.example",
        "//x.example",
        "/\\x.example",
        "@x.example",
        "/%2e%2e/wiki",
        "/api/user",
        "/" + "é" * 999,
    ):
        assert visitor.log_in(**{"return": wanted}) == "/"
    assert visitor.log_in(**{"return": "/a\r\nb?c=/../d"}) == "/a%0D%0Ab?c=/../d"


def test_a_group_from_userinfo_lets_someone_sign_up_without_their_unverified_address(visitor, corp):
    corp.claims["email_verified"] = None
    corp.userinfo = {"sub": "someone else", "groups": ["ops"]}
    visitor.is_turned_away(visitor.log_in(), "invalid")
    corp.userinfo = {"groups": ["ops"], "email_verified": True}
    visitor.log_in()
    assert visitor.get("/user")["email"] == ""


def test_a_verified_address_claims_an_invitation_and_no_account_that_is_in_use(admin, visitor, corp, providers):
    public = providers[1]
    in_use = new_user(admin, email=corp.claims["email"])
    visitor.is_turned_away(visitor.log_in(), "taken")
    visitor.is_turned_away(visitor.log_in("public"), "no_account")
    admin.delete(f"/users/{in_use['id']}")
    invited = new_user(admin, email=corp.claims["email"].upper(), password=None)
    public.claims["email_verified"] = False
    visitor.is_turned_away(visitor.log_in("public"), "no_account")
    public.claims["email_verified"] = True
    visitor.log_in("public")
    assert visitor.get("/user")["username"] == invited["username"]
    admin.delete(f"/users/{invited['id']}/oidc")
    visitor.is_turned_away(visitor.log_in("public"), "no_account")


def test_a_user_who_proves_both_logins_connects_them(apis, admin, visitor, corp):
    user, other = new_user(admin), new_user(admin)
    corp.claims["email_verified"] = False
    visitor.post("/auth/login", {"auth": other["username"], "password": PASSWORD})
    begun_by_other = visitor.set_out_to_connect()
    visitor.post("/auth/login", {"auth": user["username"], "password": PASSWORD})
    assert visitor.come_back(begun_by_other) == "/account?error=expired"
    assert visitor.come_back(visitor.set_out_to_connect()) == "/account"
    visitor.post("/auth/login", {"auth": other["username"], "password": PASSWORD})
    assert visitor.come_back(visitor.set_out_to_connect()) == "/account?error=connected"
    visitor.log_in()
    assert visitor.get("/user")["id"] == user["id"]


def test_an_open_session_alone_connects_no_provider(admin, visitor):
    visitor.post("/auth/login", {"auth": new_user(admin)["username"], "password": PASSWORD})
    for body in (None, {"current_password": "a guess"}):
        refused(visitor.request("POST", "/auth/oidc/corp/connect", body), 400, "current password")
    assert not [name for name in visitor.http.cookies if name.startswith("signalbox_oidc")]


def test_an_admin_without_a_password_cannot_give_themselves_one(admin, visitor, corp):
    user = new_user(admin, password=None, admin=True, email=corp.claims["email"])
    visitor.log_in()
    refused(visitor.request("POST", f"/users/{user['id']}/password", {"password": PASSWORD}), 403, "single sign-on")
    admin.post(f"/users/{user['id']}/password", {"password": PASSWORD})
    assert visitor.log_in() == "/" and visitor.get("/user")["can_change_password"]


@pytest.mark.parametrize(
    ("email", "hd", "counts", "may_sign_up"),
    [
        ("ada@corp.example", None, False, False),
        ("ada@corp.example", "another.example", False, False),
        ("ada@Corp.example", "corp.example", True, True),
        ("ada@second.example", "corp.example", True, False),
        ("ada@partner.example", "partner.example", True, False),
        ("ada@gmail.com", None, True, False),
    ],
)
def test_a_personal_google_account_on_a_company_address_proves_no_address(email, hd, counts, may_sign_up):
    """An issuer is tied to its URL, so no mock can be Google. An invitation needs `verified_email`."""
    google = Provider(provider_url="https://accounts.google.com", client_id="c", signup_domains=["corp.example"])
    claims = {"iss": google.provider_url, "sub": "1", "email": email, "email_verified": True}
    identity = identity_from(google, claims | ({"hd": hd} if hd else {}), {})
    assert (identity.verified_email, identity.may_sign_up) == (email if counts else "", may_sign_up)


@pytest.mark.parametrize("is_invited", [False, True])
def test_an_account_of_another_google_organisation_neither_signs_up_nor_is_invited(admin, visitor, corp, is_invited):
    invited = is_invited and new_user(admin, password=None, email=corp.claims["email"])
    corp.claims["hd"] = "another.example"
    visitor.is_turned_away(visitor.log_in(), "no_account")
    corp.claims["hd"] = "corp.example"
    assert visitor.log_in() == "/"
    assert visitor.get("/user")["username"] == (invited["username"] if invited else corp.claims["preferred_username"])


@pytest.mark.parametrize("is_invited", [False, True])
def test_an_address_from_entra_id_counts_if_the_owner_of_its_domain_is_verified(admin, visitor, corp, is_invited):
    corp.claims["email_verified"] = None
    invited = is_invited and new_user(admin, password=None, email=corp.claims["email"])
    for corp.claims["xms_edov"] in (None, False, "0"):
        visitor.is_turned_away(visitor.log_in(), "no_account")
    corp.claims["xms_edov"] = True
    assert visitor.log_in() == "/"
    assert visitor.get("/user")["username"] == (invited["username"] if invited else corp.claims["preferred_username"])


def test_groups_that_entra_id_leaves_out_of_the_token_are_asked_of_graph(apis, visitor, corp):
    def graph_answers(reply):
        corp.mock.replies["/v1.0/me/getMemberGroups"] = reply

    corp.claims |= {"email_verified": None, "_claim_names": {"groups": "src1"}}
    others = [str(number) for number in range(250)]
    for reply in (Reply(403), Reply(body={"value": others})):
        graph_answers(reply)
        visitor.is_turned_away(visitor.log_in(), "no_account")
    assert "GroupMember.Read.All" in apis[1].output()
    graph_answers(Reply(body={"value": [*others, "ops"]}))
    assert visitor.log_in() == "/"
    asked = corp.mock.received[-1]
    assert (asked.method, asked.headers["Authorization"]) == ("POST", "Bearer the-access-token")
    graph_answers(Reply(503))
    assert Visitor(apis).log_in() == "/"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ('{"a": {"client_secret": "hush"', '"oidc_providers" is invalid'),
        ('{"a": {"provider_url": "http://sso.example", "client_id": "c", "client_secret": "hush"}}', "https URL"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(monkeypatch, given, words):
    monkeypatch.setenv("SIGNALBOX_OIDC_PROVIDERS", given)
    with pytest.raises(ValidationError) as caught:
        Settings()
    said = explain(caught.value.errors()[0])
    assert words in said and "hush" not in said
