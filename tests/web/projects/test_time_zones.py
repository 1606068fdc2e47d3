from datetime import UTC, datetime

import pytest

from reviewer.projects.models import Notice

LATE = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("Asia/Kolkata", "2 March 2026, 05:00"),
        ("America/Sao_Paulo", "1 March 2026, 20:30"),
        *(
            (junk, "1 March 2026, 23:30")
            for junk in ("", "undefined", "Asia", "../x", "/etc/hosts", "x" * 300)
        ),
    ],
)
def test_a_page_shows_dates_in_the_devices_zone_or_else_in_utc(study, zone, shown):
    expert = study.join("First")
    Notice.objects.create(user=expert.user, text="Hello", created_at=LATE)
    client = study.client(expert)
    client.cookies["consilium_zone"] = zone
    assert f"{shown}: Hello" in client.get(study.url("home")).text


def test_an_export_is_the_same_in_every_zone(study):
    client = study.client(study.join("Lead", "manager"))

    def first_event(zone):
        client.cookies["consilium_zone"] = zone
        return b"".join(client.get(study.url("export_file", "events"), {"format": "csv"})).splitlines()[1]

    assert first_event("Asia/Kolkata") == first_event("UTC")
