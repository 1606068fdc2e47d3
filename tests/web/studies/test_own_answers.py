import pytest

from reviewer.projects.errors import Refused
from reviewer.runs.models import Run
from reviewer.studies.own_answers import actions as own_answer_actions
from reviewer.work.assignments import manager_actions
from reviewer.work.routing import router
from reviewer.work.routing.shortages import shortages
from tests import files
from tests.provider import Provider
from tests.web import commands, crawling

ASKS = ("Asks", 5)


def ask(study, size=None):
    study.configure(features=["own_answers"])
    run = own_answer_actions.commission(name="Ours", size=size, by=study.operator)
    study.route()
    return run


def test_only_an_expert_who_knows_neither_rubric_nor_answers_is_asked(study):
    first, second, third = (
        study.join("First"),
        study.join("Second"),
        study.join("Third", "expert", "adjudicator"),
    )
    case = study.add_case()
    study.agree((first, second, third), case, ASKS)
    reader = study.join("Reader", "expert", "manager")
    assert "Show me anyway" not in study.page(reader, "case", case)  # while the feature is off
    ask(study)
    assert not study.held()
    assert shortages(study.project)[0].reasons == [
        "has seen the answers or verdicts",
        "is or was working on it already, and this task needs a different person",
    ]
    fresh = study.join("Fresh", "expert", "manager")
    assert "no longer write an answer to it" in study.page(fresh, "case", case)
    study.route()
    assert [held.member for held in study.held()] == [fresh]


def test_the_answers_are_a_reference_run_that_its_authors_never_grade(committed_study):
    study = committed_study
    writer, auditor = study.join("Writer", "expert", "manager"), study.join("Auditor", "auditor")
    study.load(files.jsonl(*(files.case_row(key, criteria=[ASKS, ("RUBRICTEXT", 5)]) for key in "abc")))
    run, client = ask(study, size=2), study.client(writer)
    held = study.held()
    for _, address in crawling.open_to(writer):
        if "/cases/" not in address or any(str(one.case_id) in address for one in held):
            assert "RUBRICTEXT" not in crawling.everything_sent(client, address), address
    assert "Write your answer" in study.post(writer, "own_answer", held[0], comment=" ").text
    for one, text in zip([held[0], *held], ["OWNWORDS", "OWNWORDS", "Twelve signs"], strict=True):
        study.post(writer, "own_answer", one, comment=text)
    assert "Written: 2. To come: 0. Mean length: 10 characters" in study.page(auditor, "own_answers")
    assert "OWNWORDS" in study.page(writer, "assignment", held[0])
    with Provider() as provider:
        commands.run(
            "judge",
            "study",
            "--run",
            "Ours",
            "--judge",
            "j",
            "--model",
            "openai/m",
            "--base-url",
            provider.url,
        )
    report = commands.report("study", "--run", "Ours", "--judge", "j")
    assert (report["score"]["value"], report["reference"]) == (0.5, "experts")
    assert "never ranked" in study.page(auditor, "run", run)

    study.draw(Run.objects.get())
    manager_actions.waive(
        cases=[held[0].case], member=writer, requirement="exposure", reason="Few", by=study.operator
    )
    with pytest.raises(Refused, match="is or was working on it already"):
        router.assign(slot=held[0].case.slots.get(kind="regrade"), to=writer, by=study.operator)


def test_asking_can_be_stopped_and_typed_text_is_kept(study):
    writer, auditor = study.join("Writer"), study.join("Auditor", "auditor")
    study.add_case(criteria=[ASKS])
    run, (held,) = ask(study), study.held()
    study.post(auditor, "own_answers", stop=run.id)
    page = study.post(writer, "own_answer", held, comment="Too late").text
    assert ("no longer needed" in page, "Too late" in page, run.answers.count()) == (True, True, 0)
