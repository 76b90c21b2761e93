"""Secrets at rest: Fernet, which is AES-128-CBC with HMAC-SHA256."""

from collections.abc import Sequence

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from temporal_workflows.errors import Invalid

# Fernet takes only the URL-safe alphabet, and `openssl rand -base64` writes the standard one.
_URL_SAFE = str.maketrans("+/", "-_")


def new_key() -> str:
    return Fernet.generate_key().decode()


class Cipher:
    """The first key seals. Any of them opens, which is what lets a key be rotated."""

    def __init__(self, keys: Sequence[str]) -> None:
        try:
            self._fernet = MultiFernet([Fernet(key.translate(_URL_SAFE)) for key in keys])
        except ValueError as error:
            raise Invalid("An encryption key must be 32 random bytes in base64.") from error

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        try:
            return self._fernet.decrypt(sealed).decode()
        except InvalidToken as error:
            raise Invalid("A stored secret was sealed with another encryption key than this one.") from error
