"""Keys and chatbots' sessions are stored encrypted, under the site's secret key."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("endpoint keys", "", algorithm="sha256").digest()))


def encrypted(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypted(token: str) -> str | None:
    """`None` if the site's secret key has changed since."""
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        return None
