import io
import json
import math
import random
import tracemalloc

import pytest

from benchmark.formats import FormatError, Reading, limits, read, survey, template
from benchmark.formats.containers import zipfile
from benchmark.formats.json import stream as json_stream
from benchmark.formats.tabular.tables import write_csv
from benchmark.formats.tabular.workbooks import workbook
from tests.method.rows import (
    QUESTION,
    health_item,
    health_row,
    jsonl,
    mental_row,
    result_row,
    results,
    zipped,
)

REPLY = {"role": "assistant", "content": "Since when?"}
HEADER = {"version": 2, "status": "success", "eval": {"task": "healthbench"}}


def test_a_chat_keeps_its_system_message_and_joins_its_parts():
    parts = {"role": "USER", "content": [{"type": "text", "text": "One"}, "Two"]}
    file = read(
        jsonl({"id": 7, "system": "Be kind.", "messages": [parts], "rating": 4}, {"messages": [QUESTION]})
    )
    assert file.cases[0].messages == [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "One\nTwo"},
    ]
    assert [case.id for case in file.cases] == [
        "7",
        read(f"prompt\n{QUESTION['content']}".encode()).cases[0].id,
    ]
    assert (file.format, file.notices) == ("chat JSONL", ["These fields were not read: rating."])


def test_a_picture_is_never_dropped_from_a_chat():
    with pytest.raises(FormatError, match='"image_url" is not text'):
        read(jsonl({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}))


@pytest.mark.parametrize(
    "row",
    [
        {"messages": [QUESTION, REPLY]},
        health_row(prompt=[QUESTION, REPLY]),
        mental_row(conversation={"messages": [QUESTION, REPLY]}),
    ],
)
def test_a_last_turn_by_the_assistant_is_offered_as_the_answer(row):
    with pytest.raises(FormatError, match="take the last turn as the answer"):
        read(jsonl(row))
    [answer] = read(jsonl(row), Reading(last_turn_is_answer=True)).answers
    assert (answer.case.messages, answer.text, answer.verdicts) == ([QUESTION], "Since when?", ())


def logged(epoch, met=True, explanation="It asks.", **changes):
    details = [health_item(met=met, explanation=explanation)]
    content = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "attachment://a1"}]
    return {
        "id": "h1",
        "epoch": epoch,
        "input": [QUESTION | {"id": "x9"}],
        "output": {"choices": [{"message": {"role": "assistant", "content": content}}]},
        "scores": {"judge": {"value": math.nan, "metadata": {"detailed_results": details}}},
        "metadata": {"example_tags": ["theme:sleep"], "rubrics": [health_item()]},
        "attachments": {"a1": f"Answer {epoch}"},
    } | changes


def as_eval(samples, header=HEADER):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_ZSTANDARD) as archive:
        members = {"_journal/start.json": {}, **({"header.json": header} if header else {})}
        for name, value in (members | {f"samples/{n}.json": s for n, s in enumerate(samples)}).items():
            archive.writestr(zipfile.ZipInfo(name), json.dumps(value), zipfile.ZIP_ZSTANDARD)
    return file.getvalue()


def as_json(samples):
    return json.dumps(HEADER | {"samples": samples}, indent=2).encode()


@pytest.mark.parametrize("written", [as_eval, as_json])
def test_an_inspect_log_gives_its_answers_by_epoch(written):
    samples = [
        logged(3, False, "Failed to parse judge response: {"),
        logged(1),
        logged(2, False, "It does not ask."),
        logged(4, False, "No explanation provided"),
        logged(5, scores=None),
        logged(6, output={"choices": []}, error={"message": "429"}),
    ]
    file = read(written(samples))
    assert [(a.text, [v and v.met for v in a.verdicts]) for a in file.answers] == [
        ("Answer 1", [True]),
        ("Answer 2", [False]),
        ("Answer 3", [None]),
        ("Answer 4", [None]),
        ("Answer 5", []),
    ]
    assert (file.answers[0].case.messages, file.answers[0].case.labels.theme) == ([QUESTION], "sleep")
    assert "left out: 1" in file.notices[0]
    assert "In 2 of 5 answers" in file.notices[1]


def test_an_interrupted_log_says_so():
    assert "did not finish" in read(as_eval([logged(1)], None)).notices[0]


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ([logged(1, attachments={})], "Sample 1: a text is kept as an attachment"),
        ([logged(1, scores={}, metadata={})], "Only logs of Inspect's HealthBench task"),
        ([], "no answers in it"),
    ],
)
def test_a_log_that_cannot_be_used_is_explained(samples, cause):
    with pytest.raises(FormatError, match=cause):
        read(as_eval(samples))


@pytest.mark.parametrize("chunk", [1, 2, 7, 64])
def test_json_is_the_same_wherever_its_pieces_end(chunk, monkeypatch):
    row = mental_row(n=-12.5e-7, big=1234567890, note="قلق 😀", flag=False)
    files = [
        jsonl(row, row | {"id": "m2"}),
        json.dumps([row], ensure_ascii=False, indent=1).encode("utf-16"),
        jsonl({"score": 0.123456, "metrics": {"x": math.nan}, "htmls": ["<p>"]} | results(result_row())),
        as_json([logged(1)]),
    ]
    whole = list(map(read, files))
    monkeypatch.setattr(json_stream, "CHUNK", chunk)
    assert list(map(read, files)) == whole
    with pytest.raises(FormatError, match=r"^Line 4: this is not valid JSON"):
        read(files[0] + b"\n{oops}")


def test_a_results_file_is_not_held_in_memory(tmp_path):
    document = {"score": 1, "metrics": {}, "htmls": ["x" * 30_000] * 1000} | results(result_row())
    (path := tmp_path / "results.json").write_text(json.dumps(document))
    tracemalloc.start()
    try:
        assert len(read(path).answers) == 1
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


def test_json_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(FormatError, match="note: this holds a text of more than 1,000,000"):
        read(jsonl(mental_row(note="x" * 1_000_001)))
    monkeypatch.setattr(limits, "MAX_RECORD", 2 * 1024**2)
    with pytest.raises(FormatError, match="a record is larger than 2 MB"):
        read(b'{"id": "' + b"x" * 5 * 1024**2)
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(FormatError, match="more than 2 records"):
        read(jsonl(*({"messages": [QUESTION]} for _ in range(4))))


def _table(kind):
    return write_csv(template(kind).columns, template(kind).rows)


SEEDS = {
    **{kind: _table(kind) for kind in ("cases", "results", "grades", "members")},
    "turns": b"id,turn,role,text,tags\na,1,user,Hi,[1]\na,1,ai,Ho\na,2,user,Hm\n",
    "chat": jsonl({"id": "a", "messages": [QUESTION, REPLY, QUESTION]}),
    "log": as_json([logged(1)]),
    "eval": as_eval([logged(1)]),
    "simple-evals": jsonl(results(result_row())),
}
SPLINTERS = [*(bytes([b]) for b in b'",;\t\r\n[]{}0-\x00\xff\xe4'), b"null", b"9" * 30, b"User:", b"[{", b""]


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        data = data[:at] + chance.choice(SPLINTERS) + data[at + chance.choice([0, 1, 1, 5, 40]) :]
    return data


def refusals(files):
    """Anything but a `FormatError` that can be shown fails the test."""
    count = 0
    for n, data in enumerate(files):
        try:
            survey(data)
            read(data, Reading(last_turn_is_answer=n % 7 == 0))
        except FormatError as error:
            count += bool(str(error).encode())
    return count


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_ends_only_in_clean_refusals(seed):
    chance = random.Random(seed)
    assert refusals(damaged(SEEDS[seed], chance) for _ in range(120)) > 10


def test_damage_inside_a_workbook_ends_only_in_clean_refusals():
    chance, archive = random.Random(1), zipfile.ZipFile(io.BytesIO(workbook(template("cases"))))
    parts = {name: archive.read(name) for name in archive.namelist()}
    names = ["xl/worksheets/sheet1.xml"] * 3 + ["xl/workbook.xml", "xl/styles.xml"]
    assert refusals(zipped(parts | {name: damaged(parts[name], chance)}) for name in names * 12) > 10
