"""What is said to a provider. Authlib checks the ID token's signature, issuer, audience, times and nonce."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urljoin

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth, StarletteOAuth2App
from joserfc.errors import JoseError

from activities.http.addresses import refuse_temporal
from api.oidc.providers import Provider
from store.people.identities import Identity, LoginFailed
from temporal_workflows.nodes.contract import Failed

logger = logging.getLogger(__name__)

_SECONDS = 15
_LONGEST_SUBJECT = 255
_GOOGLE = "https://accounts.google.com"
# Entra ID sends the second in place of the first: the owner of the address's domain is verified.
_PROOFS = ("email_verified", "xms_edov")
# A provider names its own endpoints, so each request is checked.
_HOOKS = {"request": [lambda request: refuse_temporal(request.url.host, request.url.port)]}
_HTTP = {"verify": httpx2.create_ssl_context(), "timeout": _SECONDS, "event_hooks": _HOOKS}


async def authorization_url(provider: Provider, redirect_uri: str, **secrets: str) -> str:
    async with _talking_to(provider) as client:
        return str((await client.create_authorization_url(redirect_uri, **secrets))["url"])


async def identify(provider: Provider, redirect_uri: str, code: str, code_verifier: str, nonce: str) -> Identity:
    async with _talking_to(provider) as client:
        token = await client.fetch_access_token(redirect_uri, code=code, code_verifier=code_verifier)
        signed = token["userinfo"] = await client.parse_id_token(token, nonce)
        if not signed or not 0 < len(_text(signed, "sub")) <= _LONGEST_SUBJECT:
            raise LoginFailed("invalid", "The provider sent no ID token with a usable subject.")
        wanted = {"email_verified", provider.username_claim, *([provider.groups_claim] * bool(provider.signup_groups))}
        # Some providers keep their ID tokens thin.
        is_thin = wanted - signed.keys() and "userinfo_endpoint" in client.server_metadata
        asked = dict(await client.userinfo(token=token)) if is_thin else {}
        if provider.signup_groups and (signed.get("hasgroups") or "groups" in signed.get("_claim_names", ())):
            asked[provider.groups_claim] = await _entra_groups(client, token)
        return identity_from(provider, signed, asked)


async def _entra_groups(client: StarletteOAuth2App, token: Any) -> Any:
    """Above 200 groups, Entra ID leaves them out of the token. Microsoft Graph has them, on the host of userinfo.

    They matter only to a sign-up, so a failure must not keep out those who have an account.
    """
    url = urljoin(client.server_metadata["userinfo_endpoint"], "/v1.0/me/getMemberGroups")
    try:
        answer = await client.post(url, token=token, json={"securityEnabledOnly": False}, timeout=_SECONDS / 3)
        return answer.raise_for_status().json()["value"]
    except httpx2.HTTPError as error:
        needs = "Microsoft Graph needs the scopes User.Read and GroupMember.Read.All"
        logger.warning("A user's groups are too many for the token, and could not be read. %s. %r", needs, error)
        return []


def identity_from(provider: Provider, signed: Mapping[str, Any], asked: Mapping[str, Any]) -> Identity:
    claims = {**asked, **signed}
    email = _verified_email(provider, signed, asked)
    groups = claims.get(provider.groups_claim)
    return Identity(
        issuer=signed["iss"],
        subject=signed["sub"],
        username=_text(claims, provider.username_claim) or email,
        name=_text(claims, "name"),
        verified_email=email,
        may_sign_up=provider.lets_sign_up(email, groups if isinstance(groups, list) else [groups]),
    )


def _verified_email(provider: Provider, signed: Mapping[str, Any], asked: Mapping[str, Any]) -> str:
    # An address and its proof come from one answer. Outside ASCII, lower case can turn it into someone else's.
    proven = (source for source in (signed, asked) if any(source.get(name) in (True, "true", "1") for name in _PROOFS))
    addresses = (_text(source, "email") for source in proven)
    email = next((address for address in addresses if "@" in address and address.isascii()), "")
    # A provider that logs people in through Google may pass `hd` on.
    is_google = signed["iss"] == _GOOGLE or "hd" in signed
    if email and is_google and not _is_managed(provider, email, _text(signed, "hd").lower()):
        logger.warning("The address %r does not count: its Google account is not managed by that domain.", email)
        return ""
    return email


def _is_managed(provider: Provider, email: str, organisation: str) -> bool:
    """Anyone who could once read an address's mail can have a personal Google account on it, which has no `hd`."""
    domain = email.rpartition("@")[2].lower()
    if not organisation:
        return domain in ("gmail.com", "googlemail.com")
    return organisation in (domain, *map(str.lower, provider.signup_domains))


def _text(claims: Mapping[str, Any], name: str) -> str:
    value = claims.get(name)
    return value if isinstance(value, str) and value.isprintable() else ""


@asynccontextmanager
async def _talking_to(provider: Provider) -> AsyncIterator[StarletteOAuth2App]:
    """Each login asks for the provider's endpoints and keys anew, so a withdrawn key is never trusted."""
    scope = " ".join(dict.fromkeys(["openid", *provider.scopes]))
    client = OAuth().register(
        "provider",
        client_id=provider.client_id,
        client_secret=provider.client_secret and provider.client_secret.get_secret_value(),
        server_metadata_url=f"{provider.provider_url.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": scope, "code_challenge_method": "S256", **_HTTP},
    )
    try:
        async with asyncio.timeout(_SECONDS):
            yield client
    except (httpx2.HTTPError, TimeoutError, Failed) as error:
        raise LoginFailed("unreachable", f"{type(error).__name__}: {error}") from error
    # Authlib lets the last five through when an answer is not of the shape that it expects.
    except (AuthlibBaseError, JoseError, ValueError, TypeError, LookupError, AttributeError, RuntimeError) as error:
        raise LoginFailed("invalid", f"{type(error).__name__}: {error}") from error
