import re

import pytest

from reviewer import environment
from tests.servers import ROOT

SAFE = {
    "CONSILIUM_PRODUCTION": "1",
    "CONSILIUM_URL": "https://site.test",
    "CONSILIUM_SECRET_KEY": "0123456789abcdef" * 4,
    "DATABASE_URL": "postgres://me:PLANTED@db.test/consilium",
    "REDIS_URL": "redis://:PLANTED@redis.test/0",
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CONSILIUM_URL", ""),
        ("CONSILIUM_URL", "http://site.test"),
        ("CONSILIUM_URL", "site.test"),
        ("CONSILIUM_URL", "https://site.test/consilium"),
        ("CONSILIUM_URL", "https://[site.test"),
        ("CONSILIUM_SECRET_KEY", ""),
        ("CONSILIUM_SECRET_KEY", "PLANTED-and-short"),
        ("CONSILIUM_SECRET_KEY", "ab" * 40),
        ("DATABASE_URL", ""),
        ("DATABASE_URL", "sqlite:///data"),
        ("DATABASE_URL", "postgres://me:PLANTED/x@db.test/consilium"),
        ("DATABASE_URL", "postgres://me:PLANTED@db.test/consilium?sslmode=disable"),
        ("DATABASE_URL_DIRECT", "postgres://me:PLANTED@db.test/consilium?sslmode=disable"),
        ("DATABASE_URL_DIRECT", "sqlite:///data"),
        ("CONSILIUM_BACKUP_RECIPIENTS", "AGE-SECRET-KEY-1PLANTED"),
        ("REDIS_URL", ""),
        ("REDIS_URL", "redis://redis.test/0"),
        ("CONSILIUM_EMAIL_URL", "smtp://me:PLANTED@mail.test"),
        ("CONSILIUM_PRODUCTION", "yes"),
        ("CONSILIUM_SWEEP_SECONDS", "nan"),
        ("CONSILIUM_PROXY_COUNT", "0"),
        ("CONSILIUM_TRUSTED_PROXY", "proxy"),
        ("CONSILIUM_LOG_LEVEL", "debug"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(name, value):
    assert environment.problems(SAFE) == []
    said = " ".join(environment.problems(SAFE | {name: value}))
    assert re.findall(r"[A-Z]+_[A-Z_]+", said) == [name]
    assert "PLANTED" not in said


def test_production_is_postgresql_that_serves_other_machines_even_without_the_mark():
    trial = {"DATABASE_URL": "postgres://localhost/c", "REDIS_URL": "redis://localhost/0"}
    shared = {"CONSILIUM_URL": "http://site.test"}
    for allowed in (trial, trial | {"CONSILIUM_URL": "http://127.0.0.1:8000"}, shared):
        assert environment.problems(allowed) == []
    assert environment.problems(trial | shared)
    assert environment.problems(trial, listening_on="0.0.0.0")
    assert environment.problems(trial | shared | {"CONSILIUM_PRODUCTION": "0"}) == []
    assert "CONSILIUM_TRUSTED_PROXY" in environment.problems(SAFE, listening_on="0.0.0.0")[1]


def test_one_page_lists_every_variable():
    sources = [*(ROOT / "reviewer").rglob("*.py"), ROOT / "deploy/Caddyfile", ROOT / "deploy/compose.yaml"]
    pattern = r"\b(?:CONSILIUM|CADDY)_[A-Z_]*[A-Z]\b"
    used = {name for path in sources for name in re.findall(pattern, path.read_text())}
    listed = set(re.findall(pattern, (ROOT / "docs/settings.md").read_text()))
    assert "CONSILIUM_URL" in used
    assert used - listed == {"CONSILIUM_DEMO"}  # which `demo` sets for itself
