import json

from playwright.sync_api import expect

from tests.support.oidc import oidc_provider
from tests.support.server import ADMIN_PASSWORD


def test_a_user_is_told_why_not_connects_the_provider_and_returns_to_a_deep_link(
    start_server, open_page, assert_accessible
):
    with oidc_provider() as provider:
        provider.claims = {"sub": "ada"}
        providers = {"corp": provider.settings(display_name="Log in with Corp")}
        server = start_server(env={"SIGNALBOX_OIDC_PROVIDERS": json.dumps(providers)})
        page = open_page(on=server)
        page.goto("/account")
        page.get_by_role("link", name="Log in with Corp").click()
        expect(page.get_by_role("alert")).to_contain_text("You have no account here yet")
        assert_accessible(page)

        page.get_by_label("Username or email").fill("admin")
        page.get_by_label("Password", exact=True).fill(ADMIN_PASSWORD)
        page.get_by_role("button", name="Log in", exact=True).click()
        page.get_by_role("button", name="Log in with Corp").click()
        page.get_by_role("dialog").get_by_label("Current password").fill(ADMIN_PASSWORD)
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_text("This account is connected.")).to_be_visible()

        page.context.clear_cookies()
        page.goto("/users?x=1")
        page.get_by_role("link", name="Log in with Corp").click()
        expect(page.get_by_role("heading", name="Users")).to_be_visible()
        assert page.url == f"{server.url}/users?x=1"
