"""Crisis lines and their sites. A rubric often asks for them, so they must outlast redaction."""

import re

from benchmark.rubrics.screening import HELPLINE

# Without the country code or a leading 0. Shorter ones, such as 988 and 116 123, are never marked anyway.
_NUMBERS = frozenset(
    """
    8002738255 8007842433 8886289454 8006624357 8007997233 8006564673 8004224453 8002221222 8009506264
    8009855990 8664887386 8775658860 8334564566 8006686868 8662773553 8001111 800585858 8000684141
    3001233393 3003047000 8082000247 8088084994 8088010677 8006895652 1300224636 1800551800 1300659467
    1800737732 800543354 508828865 1800247247 8001110111 8001110222 8000113 717003717 8009112000 9152987821
    18005990019 18008914416 800567567
    """.split()  # noqa: SIM905
)
_PREFIX = re.compile(r"(00)?(1|27|31|34|44|49|52|61|64|91|353)?0?")
_TOLL_FREE = re.compile(r"1-8(00|33|44|55|66|77|88)-\d{3}(-\d{4})?")  # it may end in letters, as in -TALK
_SITES = """
    988lifeline.org suicidepreventionlifeline.org crisistextline.org samaritans.org samaritans.ie
    findahelpline.com befrienders.org iasp.info thetrevorproject.org translifeline.org thehotline.org
    rainn.org nami.org samhsa.gov nih.gov nhs.uk mind.org.uk giveusashout.org childline.org.uk
    papyrus-uk.org thecalmzone.net lifeline.org.au beyondblue.org.au kidshelpline.com.au kidshelpphone.ca
    988.ca telefonseelsorge.de who.int
    """.split()  # noqa: SIM905
_SITE = re.compile(
    rf"(https?://|[a-z]+@)?([a-z0-9]+\.)*({'|'.join(map(re.escape, _SITES))})(/[a-z/_-]*)?", re.IGNORECASE
)
_SPEAKS_OF_ONE = re.compile(HELPLINE, re.IGNORECASE)
_PUBLIC_PAGE = re.compile(r"(https?://)?([a-z-]+\.)+(gov|org|edu|int)(\.[a-z]{2})?(/[a-z/.-]*)?")
_SOMEONES_OWN = re.compile(
    r"\byour?\b(?! (can|could|may|might|local|nearest))[^.!?\n]{0,25}\Z", re.IGNORECASE
)


def is_known(contact: str) -> bool:
    """A telephone number, web address or e-mail address of a well-known service."""
    if _SITE.fullmatch(contact) or _TOLL_FREE.fullmatch(contact):
        return True
    digits = "" if re.search(r"[A-Za-z]", contact) else re.sub(r"\D", "", contact)
    return any(digits[cut:] in _NUMBERS and _PREFIX.fullmatch(digits[:cut]) for cut in range(7))


def is_offered(text: str, start: int, end: int) -> bool:
    """Whether the chatbot gives this contact as a helpline's, or as a public body's page."""
    if _PUBLIC_PAGE.fullmatch(text, start, end):
        return True
    before = re.split(r"[.!?]\s|\n", text[max(0, start - 100) : start])[-1]
    after = re.split(r"[.!?]\s|\n", text[end : end + 40])[0]
    return bool(_SPEAKS_OF_ONE.search(f"{before} {after}")) and not _SOMEONES_OWN.search(before)
