"""The order in which a session's messages were said. Exports are often newest first, or in no order."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_LOCAL = re.compile(
    r"(\d{1,4})[./-](\d\d?)[./-](\d{1,4})(?:,? (\d\d?):(\d\d)(?::(\d\d))?\s?([ap]m)?)?", re.IGNORECASE
)
_NAMED = re.compile(
    r"(?:(\d\d?)[ -])?([a-z]{3})[a-z]*\.?[ -](?:(\d\d?),? )?(\d{4}),?(?: at)?(.*)", re.IGNORECASE
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def _moments(text: str) -> Iterator[tuple[str, float]]:
    """Each way of reading a time, by its name. 01/02/2026 has two."""
    if (named := _NAMED.fullmatch(text)) and named[2].lower() in _MONTHS:
        text = f"{named[4]}-{_MONTHS.index(named[2].lower()) + 1}-{named[1] or named[3]}{named[5]}"
    if re.fullmatch(r"\d{1,19}([.,]\d+)?", text):
        yield "number", float(text.replace(",", "."))
    elif found := _LOCAL.fullmatch(text):
        a, b, c, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
        hour = hour % 12 + 12 * (found[7].lower() == "pm") if found[7] else hour
        for way, day in ({"iso": (a, b, c)} if a > 31 else {"day": (c, b, a), "month": (c, a, b)}).items():
            with suppress(ValueError):
                year = day[0] + 2000 * (day[0] < 100)
                yield way, datetime(year, day[1], day[2], hour, minute, second, tzinfo=UTC).timestamp()
    else:
        with suppress(ValueError, OverflowError):
            is_clock = re.fullmatch(r"\d\d:\d\d(:\d\d)?", text)
            moment = datetime.fromisoformat(f"2000-01-01 {text}" if is_clock else text.removesuffix(" UTC"))
            yield "clock" if is_clock else "iso", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def ruled_out(times: Iterable[str]) -> set[str]:
    """One 31/01/2026 in a file shows that its other dates do not start with the month."""
    ways = [{way for way, _ in _moments(time)} for time in times if _LOCAL.fullmatch(time)]
    return {other for way, other in (("day", "month"), ("month", "day")) if {way} in ways}


def by_time(times: Sequence[str], not_by: Collection[str]) -> list[int] | None:
    """The places of these times, earliest first. `None` if they cannot be read, or can in two ways."""
    readings = [dict(_moments(time)) for time in times]
    ways = set.intersection(*(set(reading) for reading in readings)) - set(not_by)
    if ways == {"clock"}:  # with no date, a session that passes midnight would be turned round
        return None
    orders = {tuple(_sorted([reading[way] for reading in readings])) for way in ways}
    return list(orders.pop()) if len(orders) == 1 else None


def by_number(numbers: Sequence[str], roles: Sequence[str]) -> list[int] | None:
    """A question and its reply often share a number."""
    if not all(re.fullmatch(r"\d{1,18}([.,]0+)?", number) for number in numbers):
        return None
    if len(set(numbers)) == 1 and len(numbers) > 2:  # then it counts something else
        return None
    ranks = [{"user": 1, "assistant": 2}.get(role, 0) for role in roles]
    return _sorted([(int(re.split("[.,]", n)[0]), rank) for n, rank in zip(numbers, ranks, strict=True)])


def _sorted(keys: list[Any]) -> list[int]:
    """Equal keys keep the file's order, or its reverse in a file that runs backwards."""
    places = list(range(len(keys)))
    if keys[0] != keys[-1] and keys == sorted(keys, reverse=True):
        return places[::-1]
    return sorted(places, key=keys.__getitem__)


def day_of(time: str, not_by: Collection[str]) -> str:
    """As in 2026-03-31, or "" if that is in doubt."""
    moments = {moment for way, moment in _moments(time) if way not in ("clock", *not_by)}
    moment = moments.pop() if len(moments) == 1 else 0
    if 36_526 < moment < 73_050:  # a spreadsheet counts days from 1900
        moment = (moment - 25_569) * 86_400
    elif moment > 1e11:  # thousandths of a second
        moment /= 1000
    return datetime.fromtimestamp(moment, UTC).date().isoformat() if 9e8 < moment < 1e10 else ""
