"""OpenID Connect with a real Gitea as the provider."""

import html
import json
import re
from contextlib import closing

import httpx

from tests.support.gitea import Gitea
from tests.support.server import Server


def submit(browser, page, action, **fields):
    """The form with this action, with its hidden fields."""
    form = re.search(rf'<form[^>]*action="{action}".*?</form>', page.text, re.DOTALL)[0]
    hidden = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', form)
    return browser.post(page.url.join(action), data={name: html.unescape(value) for name, value in hidden} | fields)


def log_in(server, gitea, login, granted="true"):
    """Returns the user that the browser then is, or why it was turned away."""
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        page = browser.get(f"{server.url}/api/auth/oidc/gitea/login")
        page = submit(browser, page, "/user/login", user_name=login, password=gitea.password)
        if page.url.port == gitea.port:
            page = submit(browser, page, "/login/oauth/grant", granted=granted)
        user = browser.get(f"{server.url}/api/user")
        return user.json() if user.is_success else page.url.params["error"]


def test_invited_people_and_members_of_a_group_get_in_and_nobody_else(tmp_path):
    with Gitea(tmp_path / "gitea") as gitea, closing(Server(tmp_path / "signalbox")) as server:
        back = f"{server.url}/api/auth/oidc/gitea/redirect"
        client = gitea.api.post(
            "/user/applications/oauth2", {"name": "Signalbox", "redirect_uris": [back], "confidential_client": True}
        )
        provider = {
            "provider_url": gitea.url,
            "client_id": client["client_id"],
            "client_secret": client["client_secret"],
            "scopes": ["openid", "profile", "email", "groups"],
            "signup_groups": ["ops"],
        }
        server.env |= {"SIGNALBOX_WEB_HOST": server.url, "SIGNALBOX_OIDC_PROVIDERS": json.dumps({"gitea": provider})}
        for login in ("invited", "member", "stranger"):
            gitea.add_user(login)
        gitea.api.post("/admin/users/member/orgs", {"username": "ops"})
        invitation = server.start().admin.post("/users", {"username": "ada", "email": "invited@example.com"})

        assert log_in(server, gitea, "invited", granted="false") == "denied"
        assert log_in(server, gitea, "invited")["id"] == invitation["id"]
        member = log_in(server, gitea, "member")
        assert (member["username"], member["email"], member["admin"]) == ("member", "member@example.com", False)
        assert log_in(server, gitea, "member")["id"] == member["id"]
        assert log_in(server, gitea, "stranger") == "no_account"
