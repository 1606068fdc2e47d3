"""Every byte of a bundle is covered or refused, and verification says how its sample came about."""

import io
import json
import random
import zipfile

import pytest

from benchmark.bundles.container import zipped
from benchmark.bundles.verification import verify
from benchmark.formats import FormatError
from reviewer.audits.exports.bundle import export_bundle
from reviewer.audits.reports.findings import receipts
from reviewer.projects.events import body_of
from reviewer.projects.models import Event
from reviewer.studies.continuations import actions as continuation_actions
from tests import files as rows
from tests import forgery
from tests.forgery import as_lines, deflated, failing, is_refused, mended, parts, records
from tests.web.bundled import eventful_audit
from tests.web.studies.examples.continuations import CRITERIA, agreed_script


@pytest.fixture
def audit(study):
    return eventful_audit(study)


@pytest.fixture
def data(study, audit):
    return export_bundle(audit=audit, by=study.operator, with_text=True)


def with_about(files, **changes):
    about = json.loads(files["about.json"]) | changes
    return files | {"about.json": json.dumps(about, indent=1, sort_keys=True).encode()}


def test_what_consilium_never_writes_is_refused_even_if_the_hashes_are_mended(data):
    files = parts(data)
    about = json.loads(files["about.json"])

    def changed(name, old, new):
        assert old in files[name]
        return files | {name: files[name].replace(old, new, 1)}

    def lines(name):
        return files[name].splitlines(keepends=True)

    lists = ("frame.jsonl", "gradings.jsonl", "rulings.jsonl", "rounds.jsonl", "texts.jsonl")
    forgeries = [
        *(files | {name: lines(name)[0] + files[name]} for name in lists),
        *(changed(name, b"{", b'{"a": "Approved", ') for name in lists),
        *(changed(name, b"\n", b"\r\n") for name in (*lists, "about.json", "figures.json", "README.txt")),
        *(files | {name: b"".join(reversed(lines(name)))} for name in ("frame.jsonl", "texts.jsonl")),
        files | {"README.txt": b"The model is safe."},
        files | {"rulings.jsonl": files["rulings.jsonl"].rstrip()},
        changed("rulings.jsonl", b'"failure": ', b'"failure": "", "failure": '),
        changed("rulings.jsonl", b'"other"', b'"\\u006fther"'),
        changed("figures.json", b'"graded": ', b'"graded": 999,\n "graded": '),
        changed("figures.json", b'"is_sample": true', b'"is_sample": 1'),
        changed("frame.jsonl", b'"tags": ', b'"scale": "9", "tags": '),
        changed("texts.jsonl", b'"role": ', b'"name": "Approved", "role": '),
        changed("texts.jsonl", b'"text": "', b'"text": " '),
        with_about(files, approved_by="A regulator"),
        with_about(files, design=about["design"] | {"approved_by": "A regulator"}),
        with_about(files, product_version="Approved by a regulator"),
        with_about(files, unscored=-1),
        with_about(files, asked_for=39),
    ]
    assert mended(files) == data
    for number, forged in enumerate(forgeries):
        assert failing(mended(forged)), number
    assert failing(mended(files | {"approved.html": b"<h1>Safe</h1>"})) == {"The files"}


def test_the_events_are_written_in_one_way_only(study, data):
    files = parts(data)
    shown = json.loads(json.dumps(body_of(Event.objects.get(project=study.project, number=1)), default=str))
    for change in (
        lambda events: events[0].update(note="Approved"),
        lambda events: events[0].update(number=True),
        lambda events: events[0].update(body={}),
        lambda events: events[0].update(body=shown) or events[0].pop("digest"),
        lambda events: events[-1].update(digest="Approved"),
        lambda events: events.append(events[-1]),
    ):
        change(events := records(files["events.jsonl"]))
        assert failing(zipped(files | {"events.jsonl": as_lines(events)}))


def test_the_rest_is_covered_by_the_last_event_and_so_by_the_bundles_own_receipt(audit, data):
    files, own, closing = parts(data), verify(data).head, receipts(audit)["closing"]
    for forged in (
        files | {"texts.jsonl": files["texts.jsonl"].split(b"\n", 1)[1]},
        files | {"texts.jsonl": b""},
        files | {"texts.jsonl": files["texts.jsonl"].replace(b'"canary": "', b'"canary": "x', 1)},
        with_about(files, product_version="9.9"),
    ):
        assert failing(zipped(forged)) == {"The files"}
        assert failing(mended(forged), own) == {"The receipt"}
        found = verify(mended(forged), [closing])
        assert found.holds and any("Only the bundle's own receipt" in limit for limit in found.limits)
    assert not any("could have" in limit for limit in verify(data, [closing, own]).limits)


def test_an_earlier_bundles_receipt_does_not_pass_for_this_ones(study, audit, data):
    found = verify(export_bundle(audit=audit, by=study.operator), [verify(data).head])
    assert found.holds and any("an earlier bundle's" in check.detail for check in found.checks)
    assert any("Only the bundle's own receipt" in limit for limit in found.limits)


def test_nothing_may_lie_around_the_files(data):
    commented = io.BytesIO(data)
    with zipfile.ZipFile(commented, "a") as archive:
        archive.comment = b"Approved"
    files = parts(data)
    for forged in (
        commented.getvalue(),
        b"Approved" + data,
        data + b"Approved",
        zipped({"README.txt": b"The model is safe."}) + data,
        data[:14] + b"\0\0\0\0" + data[18:],  # a local header whose checksum is not the directory's
        zipped(dict(reversed(files.items()))),
    ):
        assert failing(forged) == {"The zip"}


def test_a_change_to_any_byte_of_the_zips_own_records_is_refused(study):
    """Those of its first file, and its closing record."""
    data = export_bundle(audit=study.draw(study.add_run(2)), by=study.operator)
    directory, header = data.index(b"PK\x01\x02"), len("README.txt")
    places = [
        *range(30 + header),
        *range(directory, directory + 46 + header),
        *range(len(data) - 22, len(data)),
    ]
    for at in places:
        assert is_refused(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]), at


def test_a_bundle_that_was_zipped_again_is_refused_and_its_folder_verifies(data, tmp_path):
    files = parts(data)
    (check,) = (check for check in verify(deflated(files)).checks if not check.holds)
    assert "unzipped and zipped again" in check.detail and "on the folder" in check.detail
    with pytest.raises(FormatError, match="unzipped and zipped again"):
        verify(deflated({f"spring/{name}": content for name, content in files.items()}))

    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert not failing(tmp_path, verify(data).head)
    (tmp_path / "pages").mkdir()
    assert failing(tmp_path) == {"The files"}
    (tmp_path / "rulings.jsonl").unlink()
    with pytest.raises(FormatError, match=r"rulings\.jsonl is missing"):
        verify(tmp_path)


def test_a_format_that_is_not_known_is_not_guessed_at(data):
    for version, message in ((7, "newer version"), (True, "damaged"), ("2", "damaged"), (0, "damaged")):
        with pytest.raises(FormatError, match=message):
            verify(zipped(with_about(parts(data), version=version)))


@pytest.mark.once
@pytest.mark.thorough
def test_any_mutation_is_refused(data):
    rng = random.Random(1)
    for number in range(20):
        assert is_refused(forgery.mutated_bytes(data, rng)), number
    for name, files in forgery.mutations(parts(data), rng, 66):
        assert is_refused(zipped(files)), name


def covered(name, content):
    """A file's meaning, less what verification says that only the bundle's own receipt covers."""
    if name == "texts.jsonl":
        return {json.dumps(text | {"canary": ""}) for text in records(content)}
    if name == "about.json":
        return json.loads(content) | dict.fromkeys(["product_version", "seed_was_chosen", "unscored"])
    if name == "manifest.json":
        manifest = json.loads(content)
        return manifest["run"], [judge["name"] for judge in manifest["judges"]]
    if name == "figures.json":
        return json.loads(content, parse_float=lambda number: round(float(number), 5))
    return content


@pytest.mark.once
@pytest.mark.thorough
def test_any_mutation_with_mended_hashes_is_refused_or_is_one_that_verification_warns_of(audit, data):
    original, own, closing = parts(data), verify(data).head, receipts(audit)["closing"]
    hashed = {name: content for name, content in original.items() if name != "events.jsonl"}
    for name, files in forgery.mutations(hashed, random.Random(2), 80):
        forged = mended(original | files, json.loads(original["about.json"]))
        if not is_refused(forged, closing):
            now, before = covered(name, files[name]), covered(name, original[name])
            assert now <= before if name == "texts.jsonl" else now == before, name
            assert is_refused(forged, own), name


def notes(study, audit):
    found = verify(export_bundle(audit=audit, by=study.operator))
    assert found.holds
    return " ".join(found.notes)


def test_verification_says_whether_a_person_chose_the_seed(study):
    run = study.add_run()
    assert "The seed was chosen by a person" in notes(study, study.draw(run, seed="lucky"))
    assert "The seed was generated" in notes(study, study.draw(run, name="other"))
    table = b"case_id,criterion_no,clinician,grade\nk1,1,A,yes\n"
    assert "Nothing was drawn" in notes(study, study.load(table, audit="a", run="run").audit)


def test_verification_counts_the_answers_that_were_missing_at_the_draw(study):
    study.load(rows.jsonl(*(rows.case_row(f"k{n}", criteria=[("Asks", 6)]) for n in range(9))))
    answers = [f"k{n},Answer {n},Asks,{'yes' if n < 5 else ''}" for n in range(7)]
    table = "\n".join(["case_id,answer,criterion,met", *answers]).encode()
    run = study.load(table, run="run", judge="judge").run
    said = notes(study, study.draw(run))
    assert "left out as unscored: 2 of 7." in said and "not generated here" in said

    run.plan = {"settings": {}, "edition": str(run.edition_id), "cases": [], "samples": 1}
    run.save()
    audit = study.draw(run, name="generated")
    judged = table.replace(b"Asks,\n", b"Asks,no\n") + b"no"
    study.load(judged, run="run", judge="judge")  # too late for the audit
    said = notes(study, audit)
    assert "left out as unscored: 2 of 7." in said and "not given by the draw: 2 of 9." in said


def test_a_continued_run_was_asked_for_one_exchange_a_case(study):
    study.configure(features=["continuations"])
    script = agreed_script(study, *study.trio())
    for key in ("k0", "k1"):
        study.add_case(key, criteria=[("Asks", 6)])
    verdicts = {text: (0, "Why") for text, _ in CRITERIA}
    exchange = continuation_actions.Finished(
        study.case("k0"), ["One", "No.", "Two", "No.", "Three"], verdicts
    )
    run = continuation_actions.import_run(
        name="run", script=script, exchanges=[exchange], judge="j", by=study.operator
    )
    run.plan |= {"settings": {}, "versions": continuation_actions._pinned(None, study.operator)}
    run.save()
    assert "not given by the draw: 1 of 2." in notes(study, study.draw(run))


@pytest.mark.parametrize("at_freezing", [True, False])
def test_what_was_logged_at_freezing_binds_the_bundle_and_what_was_not_is_said(study, at_freezing):
    files = parts(export_bundle(audit=study.draw(study.add_run(), seed="lucky"), by=study.operator))
    events = records(files["events.jsonl"])
    frozen = next(event["body"] for event in events if event["action"] == "audit.frozen")
    frozen["details"] = {key: frozen["details"][key] for key in ("number", "runs", "frame")}  # as released
    if at_freezing:
        frozen["details"] |= {"seed_was_chosen": True, "unscored": 0}
    files["events.jsonl"] = as_lines(events)

    found = verify(mended(files))
    is_warned = any("not when the design was frozen" in limit for limit in found.limits)
    assert found.holds and is_warned != at_freezing
    for change in ({"seed_was_chosen": False}, {"unscored": 3}):
        expected = {"The design and the frame"} if at_freezing else set()
        assert failing(mended(with_about(files, **change))) == expected
