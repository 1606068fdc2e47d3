"""A phone's authenticator app, on the cryptography library's RFC 6238 and not on allauth's."""

import base64
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP


def code(key, later=0):
    """`later=30` gives the next code, which is accepted early, for a test that has spent this one."""
    return TOTP(base64.b32decode(key.replace(" ", "")), 6, SHA1(), 30).generate(time.time() + later).decode()
