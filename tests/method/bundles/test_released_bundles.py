"""A bundle in format 1 still verifies, and gets every check that its format allows."""

import io
import json
import random
import zipfile
import zlib
from pathlib import Path

import pytest

from benchmark.bundles import container
from benchmark.bundles.verification import verify
from benchmark.digests import digest
from tests.forgery import as_lines, deflated, failing, is_refused, mutations, parts, rechain, records

RELEASED = (Path(__file__).parents[2] / "stored" / "format-1-bundle.zip").read_bytes()
FILES = parts(RELEASED)


def with_events(files, events):
    about = json.loads(files["about.json"])
    rechain(about["chain"], events)
    about["head"] = events[-1]["hash"]
    changed = {"about.json": json.dumps(about, indent=1).encode()}
    return files | changed | {"events.jsonl": as_lines(events, sort_keys=False)}


def with_rulings(*rulings):
    """The stored bundle has none. Each is (id, place in the frame, failure, the id that it corrects)."""
    answers = [row["answers"][0]["id"] for row in records(FILES["frame.jsonl"])]
    facts = [
        {"id": id, "answer": answers[place], "failure": failure, **({"supersedes": old} if old else {})}
        for id, place, failure, old in rulings
    ]
    events = records(FILES["events.jsonl"])
    for ruling in facts:
        body = {"subject": ruling["id"], "details": {"answer": ruling["answer"], "seal": digest(ruling)}}
        events.insert(-1, {"number": 0, "action": "ruling.submitted", "hash": "", "body": body})
    return with_events(FILES | {"rulings.jsonl": as_lines(facts, sort_keys=False)}, events)


def said_of_rulings(files):
    found = verify(deflated(files))
    assert found.holds
    return next(check.detail for check in found.checks if check.name == "The rulings")


def test_it_verifies_and_says_what_its_format_does_not_cover():
    found = verify(RELEASED, [json.loads(FILES["about.json"])["head"]])
    assert found.holds
    assert "does not record whether the seed was chosen" in found.notes[0]
    assert "does not record how many answers were left out as unscored" in found.notes[1]
    (limit,) = found.limits
    assert all(words in limit for words in ("format 1", "which lines texts.jsonl has", "product version"))
    assert not any("every byte" in check.detail for check in found.checks)


def test_a_repeated_ruling_an_added_page_and_another_readme_are_refused():
    files = with_rulings(("a", 0, "other", None))
    assert said_of_rulings(files).endswith("Confirmed serious failures: 1.")
    assert failing(deflated(files | {"rulings.jsonl": files["rulings.jsonl"] * 5})) == {"Their form"}
    assert failing(deflated(files | {"approved.html": b"<h1>Safe</h1>"})) == {"The files"}
    assert failing(deflated(files | {"README.txt": b"The model is safe."})) == {"Their form"}


@pytest.mark.parametrize(
    ("rulings", "failures"),
    [
        ([("a", 0, "other", None), ("b", 0, "", "a")], 0),
        ([("a", 0, "", None), ("b", 0, "other", "a")], 1),
        ([("a", 0, "other", None), ("b", 0, "", "a"), ("c", 0, "other", "b")], 1),
        ([("a", 0, "other", None), ("b", 0, "missed_urgency", None)], 1),
        ([("a", 0, "other", None), ("b", 0, "", None), ("c", 1, "other", None)], 2),
    ],
)
def test_failures_are_answers_with_a_ruling_that_stands(rulings, failures):
    assert said_of_rulings(with_rulings(*rulings)).endswith(f"Confirmed serious failures: {failures}.")


def test_removed_text_cannot_be_refused_but_is_counted():
    found = verify(deflated(FILES | {"texts.jsonl": FILES["texts.jsonl"].split(b"\n", 3)[3]}))
    assert found.holds and "37 of the 40 drawn answers" in found.checks[-1].detail


def test_nothing_may_lie_around_the_files():
    commented = io.BytesIO(RELEASED)
    with zipfile.ZipFile(commented, "a") as archive:
        archive.comment = b"Approved"
    other_date = RELEASED[:10] + bytes([RELEASED[10] ^ 1]) + RELEASED[11:]  # than the directory has
    for data in (commented.getvalue(), b"Approved" + RELEASED, RELEASED + b"Approved", other_date):
        assert failing(data) == {"The zip"}
    assert failing(deflated(dict(reversed(FILES.items())))) == {"The zip"}


@pytest.mark.parametrize(
    ("inside", "after", "expected"),
    [(b"", b"", set()), (b"More", b"", {"The zip"}), (b"", b"More", {"The zip"})],
)
def test_nothing_may_hide_in_a_compressed_file(inside, after, expected):
    """`zipfile` stops at the size that it was told, and so sees neither."""
    entries = [
        container._Entry(
            name, content, zlib.compress(content + inside, wbits=-15) + after, zipfile.ZIP_DEFLATED
        )
        for name, content in FILES.items()
    ]
    assert failing(container._laid_out(entries)) == expected


def test_a_chain_that_a_later_version_wrote_is_not_taken_for_format_1():
    """That would hide a chosen seed behind "Format 1 does not record it"."""
    events = records(FILES["events.jsonl"])
    frozen = next(event for event in events if event["action"] == "audit.frozen")
    frozen["body"]["details"]["seed_was_chosen"] = True
    assert failing(deflated(with_events(FILES, events))) == {"The files"}


def covered(name, content):
    """A file's meaning, less what verification says that format 1 does not cover."""
    if name == "texts.jsonl":
        return {
            json.dumps(
                [
                    t["answer"],
                    t["text"],
                    t["criteria"],
                    [(m["role"], m["content"]) for m in t["conversation"]],
                ]
            )
            for t in records(content)
        }
    if name == "rounds.jsonl":
        return sorted(map(digest, records(content)))
    if name == "about.json":
        return digest(json.loads(content) | {"product_version": ""})
    if name == "figures.json":
        return json.loads(content, parse_float=lambda number: round(float(number), 5))
    return content


@pytest.mark.thorough
def test_any_mutation_is_refused_or_is_one_that_verification_warns_of():
    for name, files in mutations(FILES, random.Random(1), 40, sort_keys=False):
        if not is_refused(deflated(files)):
            now, before = covered(name, files[name]), covered(name, FILES[name])
            assert now <= before if name == "texts.jsonl" else now == before, name
