"""The order in which a session's messages were said. Exports are often newest first, or in no order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_LOCAL = re.compile(
    r"(\d{1,4})[./-](\d\d?)[./-](\d{1,4}),? (\d\d?):(\d\d)(?::(\d\d))?\s?([ap]m)?", re.IGNORECASE
)


def _moments(text: str) -> Iterator[tuple[str, float]]:
    """Each way of reading a time, by its name. 01/02/2026 has two."""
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


def by_time(times: Sequence[str]) -> list[int] | None:
    """The places of these times, earliest first. `None` if they cannot be read, or can in two ways."""
    readings = [dict(_moments(time)) for time in times]
    ways = set.intersection(*(set(reading) for reading in readings))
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


def day_of(time: str) -> str:
    """As in 2026-03-31, or "" if that is in doubt. A number counts seconds, or thousandths, from 1970."""
    moments = {moment for way, moment in _moments(time) if way != "clock"}
    moment = moments.pop() if len(moments) == 1 else 0
    moment /= 1000 if moment > 1e11 else 1
    return datetime.fromtimestamp(moment, UTC).date().isoformat() if 1e9 < moment < 1e10 else ""
