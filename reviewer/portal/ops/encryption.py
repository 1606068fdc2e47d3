"""Encrypting a backup in the age format (age-encryption.org), so that the server holds only a public key."""

from collections.abc import Iterable, Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast

import pyrage
from pyrage.x25519 import Identity, Recipient

from reviewer.projects.errors import Refused

_HEADER = b"age-encryption.org/"


def recipients(public_keys: Iterable[str], given_as: str) -> list[Recipient]:
    try:
        return [Recipient.from_str(key) for key in public_keys]
    except (pyrage.RecipientError, UnicodeError):  # the value is not repeated: it may be the secret key
        raise Refused(f"{given_as} takes public keys, which `age-keygen` prints as age1…") from None


def identities(path: Path) -> list[Identity]:
    """The secret keys in a file that `age-keygen` wrote."""
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
        found = [Identity.from_str(line) for line in lines if line and not line.startswith("#")]
    except (pyrage.IdentityError, UnicodeError):
        found = []
    if not found:
        raise Refused("--identity takes a file from `age-keygen`, with a line that begins AGE-SECRET-KEY-1.")
    return found


def is_encrypted(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(len(_HEADER)) == _HEADER


def encrypt(source: IO[bytes], target: IO[bytes], to: Sequence[Recipient]) -> Identity:
    """Returns one more key that opens it, with which to check the file. That key is never stored."""
    for_checking = Identity.generate()
    source.seek(0)
    try:
        pyrage.encrypt_io(_stream(source), _stream(target), [*to, for_checking.to_public()])
    except pyrage.EncryptError as error:
        raise Refused(f"No backup was made, because it could not be encrypted: {error}") from None
    return for_checking


def decrypt(source: IO[bytes], target: IO[bytes], keys: Sequence[Identity], name: Path) -> None:
    if not keys:
        raise Refused(f"{name} is encrypted. Give --identity, with the file that holds its secret key.")
    source.seek(0)
    try:
        pyrage.decrypt_io(_stream(source), _stream(target), keys)
    except pyrage.DecryptError:
        raise Refused(f"{name} was encrypted to another key, or is damaged. Nothing was changed.") from None
    except OSError as error:
        if error.errno:
            raise
        raise Refused(f"{name} is damaged: {error}. Nothing was changed.") from None


def _stream(file: IO[bytes]) -> BufferedIOBase:
    return cast(BufferedIOBase, file)
