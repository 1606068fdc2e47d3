"""When criteria in different cases are one and the same."""

import unicodedata


def wording_key(text: str) -> str:
    """Texts that differ only in capitals, spacing or a closing full stop are one wording."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".")
