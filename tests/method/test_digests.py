import hashlib
from datetime import date
from fractions import Fraction

from benchmark.digests import canonical, digest


def test_the_canonical_form_is_fixed_to_the_byte():
    value = {"z": [Fraction(1, 3), date(2030, 1, 2)], "a": {"y": None, "x": "müde"}}
    assert canonical(value) == '{"a":{"x":"müde","y":null},"z":["1/3","2030-01-02"]}'.encode()


def test_a_digest_is_the_sha256_of_the_salt_and_that_form():
    assert digest({"b": 1, "a": 2}) == hashlib.sha256(b'{"a":2,"b":1}').hexdigest()
    assert digest([1], salt="pepper") == hashlib.sha256(b"pepper[1]").hexdigest()
