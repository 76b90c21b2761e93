"""A provider, as the operator describes it. The names are Semaphore's, where it has them."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from temporal_workflows.wire import KEY_CHARACTERS, matching

ProviderId = Annotated[str, matching(r"^[A-Za-z0-9_-]{1,64}$", f"1 to 64 {KEY_CHARACTERS}")]


def _protected(url: str) -> str:
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not (is_local or (parts.scheme == "https" and parts.hostname)):
        raise ValueError("it must be an https URL")
    return url


class Provider(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    provider_url: Annotated[str, AfterValidator(_protected)]
    client_id: Annotated[str, Field(min_length=1)]
    client_secret: SecretStr | None = None
    display_name: str = "Log in with single sign-on"
    scopes: list[str] = ["openid", "profile", "email"]
    username_claim: str = "preferred_username"
    groups_claim: str = "groups"
    signup_domains: list[str] = []
    signup_groups: list[str] = []

    def lets_sign_up(self, verified_email: str, groups: list[object]) -> bool:
        """Anyone can get a login at a public provider, so by default nobody may."""
        domain = verified_email.rpartition("@")[2].lower()
        by_domain = bool(domain) and domain in map(str.lower, self.signup_domains)
        return by_domain or any(group in groups for group in self.signup_groups)
