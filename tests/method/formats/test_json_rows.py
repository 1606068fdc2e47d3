"""What people add to a benchmark's rows: labels, answers and verdicts. And which rows are no benchmark's."""

import io
from dataclasses import replace

import pytest

from benchmark.formats import CasesFile, FormatError, Reading, read
from benchmark.formats.json.detect import is_known
from benchmark.formats.records import ChoiceNeeded, Labels, VerdictRecord
from tests.method.formats import harness_files
from tests.method.rows import (
    QUESTION,
    health_item,
    health_row,
    jsonl,
    mental_row,
    result_row,
    results,
    written,
)

HEALTH = health_row(example_tags=[])
MENTAL = {key: mental_row()[key] for key in ("id", "conversation", "rubric_items")}
CHAT = {"messages": [QUESTION]}
BENCHMARKS = [(HEALTH, "healthbench"), (MENTAL, "mentalhealthbench")]
LABELS = Labels("emergent", "teen", "ja", "sleep", prior_context=True)
SPELLINGS = [
    {"acuity": "emergent", "persona": "teen", "language": "ja", "theme": "sleep", "prior_context": True},
    {
        "Acuity Level": "Emergency",
        "userType": "Teenager",
        "lang": "Japanese",
        "Topic": "Sleep",
        "Prior context": "yes",
    },
    {
        "metadata": {
            "acuity": "EMERGENT",
            "user_profile": "teen",
            "locale": "JA",
            "theme": ["sleep"],
            "has_prior_context": 1,
        }
    },
]


def inspect_log(labels):
    sample = {
        "id": 1,
        "epoch": 1,
        "input": QUESTION["content"],
        "output": {"choices": [{"message": {"role": "assistant", "content": "Since when?"}}]},
        "metadata": {"rubrics": [health_item()]} | labels.get("metadata", labels),
    }
    return {"version": 2, "eval": {}, "samples": [sample]}


@pytest.mark.parametrize("labels", SPELLINGS)
def test_labels_are_read_in_every_format(labels):
    cases = [read(jsonl(row | labels)).cases[0] for row in (HEALTH, MENTAL, CHAT)]
    documents = (results(result_row(**labels)), inspect_log(labels), HEALTH | labels | {"response": "Oh"})
    cases += [read(jsonl(document)).answers[0].case for document in documents]
    assert [case.labels for case in cases] == [LABELS] * 6


@pytest.mark.parametrize("labels", SPELLINGS)
@pytest.mark.parametrize(("row", "format"), BENCHMARKS)
def test_a_row_with_labels_is_written_as_it_came(row, format, labels):
    [case] = read(jsonl(row | labels)).cases
    assert written([case], format) == [row | labels]
    if labels is not SPELLINGS[0]:  # as a release that did not read these stored it
        assert written([replace(case, labels=Labels())], format) == [row | labels]


@pytest.mark.parametrize("labels", SPELLINGS)
@pytest.mark.parametrize(("row", "format"), BENCHMARKS)
def test_a_label_changed_since_is_written_without_a_contradiction(row, format, labels):
    changed = Labels("non_acute", "adult", "pt-br", "grief", prior_context=False)
    case = replace(read(jsonl(row | labels)).cases[0], labels=changed)
    assert read(jsonl(*written([case], format))).cases[0].labels == changed


@pytest.mark.parametrize(
    ("row", "place"),
    [
        (health_row(example_tags=["acuity:non_acute"], acuity="emergent"), "acuity"),
        (mental_row(acuity="non_acute", metadata={"acuity": "emergent"}), "metadata.acuity"),
        (CHAT | {"acuity": "non_acute", "Acuity level": "emergent"}, "Acuity level"),
    ],
)
def test_labels_that_contradict_each_other_are_refused(row, place):
    with pytest.raises(FormatError, match=f"^Line 1, {place}: .*“emergent”.*“non_acute”"):
        read(jsonl(row))


def test_a_narrower_language_or_a_topic_contradicts_nothing():
    row = health_row(example_tags=["language:pt", "theme:sleep"], language="pt-BR", topic="early waking")
    assert read(jsonl(row)).cases[0].labels == Labels(language="pt", theme="sleep")


@pytest.mark.parametrize("row", [HEALTH, MENTAL, CHAT])
def test_what_is_only_named_like_a_label_is_told(row):
    file = read(jsonl(row | {"metadata": {"persona": {"age": 15}, "lang": "mostly Igbo"}}))
    assert file.cases[0].labels == Labels()
    assert "were not read: metadata.lang, metadata.persona." in file.notices[-1]


def test_a_chats_unread_fields_do_not_include_its_labels():
    file = read(jsonl(CHAT | {"Lang": "en", "metadata": {"acuity": "emergent", "source": "x"}}))
    assert file.notices == ["These fields were not read: metadata.source."]


REPLY = [{"role": "assistant", "content": "Since when?"}]
GRADED = [{"response_dict": {"criteria_met": True, "explanation": "It asks."}, "points": 6}]


@pytest.mark.parametrize(
    "added",
    [
        {"prompt_response": REPLY, "responses": GRADED},
        {"prompt_response": REPLY, "responses": str(GRADED), "score": 1.0},
        {"completion": "Since when?", "rubrics": [health_item(criteria_met=True, explanation="It asks.")]},
    ],
)
def test_a_row_with_an_answer_gives_results_whose_case_tells_nothing_of_them(added):
    [answer] = read(jsonl(health_row(**added))).answers
    assert (answer.text, answer.verdicts) == ("Since when?", [VerdictRecord(True, "It asks.")])
    assert written([answer.case], "healthbench") == [health_row()]


def test_a_row_with_an_answer_gives_cases_when_they_are_asked_for():
    row = health_row(prompt_response=REPLY, responses=GRADED)
    file = read(jsonl(row), Reading(kind="cases"))
    assert written(file.cases, "healthbench") == [row]
    assert "“prompt_response” were not loaded" in file.notices[0]


def test_a_field_that_may_be_a_reference_is_an_answer_only_in_results():
    data = jsonl(mental_row(answer="Since when?"), mental_row(id="m2", answer=None))
    assert isinstance(read(data), CasesFile)
    file = read(data, Reading(kind="results"))
    assert [(answer.text, answer.verdicts) for answer in file.answers] == [("Since when?", [])]
    assert "Rows without an answer, which were left out: 1." in file.notices


def test_a_verdict_that_the_script_guessed_is_none():
    guessed = [{"response_dict": {"criteria_met": False, "explanation": "None"}}]
    assert read(jsonl(health_row(response="Oh", responses=guessed))).answers[0].verdicts == [None]


def test_rows_of_two_models_need_a_choice():
    data = jsonl(*(health_row(response=name, model=name) for name in "ab"))
    with pytest.raises(ChoiceNeeded, match="“a”, “b”"):
        read(data)
    assert [answer.text for answer in read(data, Reading(only={"model": "b"})).answers] == ["b"]


def test_simple_evals_answers_may_come_one_a_line():
    assert read(jsonl(result_row())).answers[0].verdicts == [VerdictRecord(True, "It asks.")]


ALL_RESULTS = {"score": 0.6, "metrics": {}, "htmls": [], "convos": []}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (health_row(bot_said="Oh"), "no answer was found.*not read: bot_said"),
        (health_row(response="Oh", responses=GRADED * 2), "2 verdicts for 1 criteria"),
        (health_row(response="Oh", responses=[GRADED[0] | {"points": 3}]), "is worth 6"),
        (health_row(response="Oh", responses="[{'cut"), "responses: .* is not a list"),
        (ALL_RESULTS | {"metadata": {"model_agreement_metrics": {}}}, "summary of a meta-evaluation"),
        ({"score": 0.6, "pairwise_model_f1_balanced": 0.6}, "summary of a meta-evaluation"),
        (ALL_RESULTS | {"metadata": None}, "no answers judged on a rubric"),
    ],
)
def test_a_file_without_usable_results_says_why(document, message):
    with pytest.raises(FormatError, match=message):
        read(jsonl(document), Reading(kind="results"))


@pytest.mark.parametrize(
    "document",
    [
        HEALTH,
        health_row(rubrics=None),
        health_row(response="Oh"),
        [MENTAL],
        mental_row(conversation={"messages": [{"role": "nurse"}]}),
        CHAT | {"score": 3},
        {"binary_labels": [True]},
        results(result_row()),
        result_row(),
        ALL_RESULTS,
        {"score": 0.4, "score:bootstrap_std": 0.1},
        inspect_log({}),
        harness_files.evaluation(),
        harness_files.result(),
        harness_files.run_of(),
    ],
)
def test_a_known_format_is_known(document):
    stream = io.BytesIO(jsonl(document))
    assert (is_known(stream), stream.tell()) == (True, 0)


@pytest.mark.parametrize(
    "document",
    [
        health_row(prompt="I wake."),
        health_row(rubrics=["Asks since when"]),
        [{"case_id": "c1", "conversation": "I wake."}],
        {"id": "c1", "conversation": [QUESTION]},
        {"prompt_id": "c1", "prompt": [QUESTION], "criterion": "Asks", "points": 3},
        {"question": "I wake.", "score": 1, "metadata": {"source": "x"}},
        {"messages": [QUESTION, {"role": "therapist", "content": "Oh"}]},
        {"messages": [{"from": "human", "value": "I wake."}]},
        CHAT | {"response": "Oh"},
        CHAT | {"criterion": "Asks"},
        {"testCases": [{"input": "I wake."}]},
        {"results": [{"prompt": "I wake.", "success": True}]},
    ],
)
def test_other_records_are_not(document):
    stream = io.BytesIO(jsonl(document))
    assert (is_known(stream), stream.tell()) == (False, 0)


@pytest.mark.parametrize(
    "document",
    [harness_files.evaluation(*[harness_files.result()] * 8000), results(*[result_row()] * 8000)],
    ids=["promptfoo", "simple-evals"],
)
def test_a_large_file_is_known_from_its_start(document):
    class Counted(io.BytesIO):
        furthest = 0

        def read(self, size=-1):
            data = super().read(size)
            self.furthest = max(self.furthest, self.tell())
            return data

    stream = Counted(jsonl(document))
    assert is_known(stream)
    assert stream.furthest < len(stream.getvalue()) / 2
