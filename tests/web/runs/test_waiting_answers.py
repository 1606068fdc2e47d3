from datetime import timedelta

import pytest
from django.utils import timezone

from benchmark import formats
from reviewer.portal.archive import privacy
from reviewer.portal.erasure import actions as erasure
from reviewer.portal.erasure import retention
from reviewer.portal.uploads import loader
from reviewer.projects.errors import Refused
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.runs.models import Answer, Run, WaitingAnswer
from reviewer.work import jobs
from reviewer.work.models import Job
from tests import files
from tests.web import commands

TABLE = "case_id,conversation,answer\na,Hi,A1\na,Hi,A2\nb,Ho,B1\n"
ASKS = ("Asks", 5)


def load(study, table=TABLE, run="bot"):
    return loader.load(file=formats.read(table.encode()), run=run, by=study.operator).summary


def answers():
    rows = Answer.objects.order_by("run__created_at", "case__key", "number")
    return [" ".join(map(str, row)) for row in rows.values_list("run__name", "case__key", "number", "text")]


@pytest.fixture
def agree(study):
    trio = study.trio()
    load(study)
    return lambda key: study.agree(trio, study.case(key), ASKS)


def test_answers_join_their_run_as_editions_take_in_their_cases(study, agree):
    auditor = study.join("Auditor", "auditor")
    assert "3 answers wait to join" in study.page(auditor, "runs")
    agree("a")
    study.post(auditor, "editions")
    assert answers() == ["bot a 1 A1", "bot a 2 A2"]
    agree("b")
    edition = freeze_edition(by=study.operator)
    assert answers() == ["bot a 1 A1", "bot a 2 A2", "bot b 1 B1"]
    assert (Run.objects.get().edition, WaitingAnswer.objects.count()) == (edition, 0)


def test_a_run_that_has_been_judged_does_not_grow(study, agree):
    agree("a")
    judged = [files.answer_row("a", [(*ASKS, True)], text) for text in ("A1", "A2")]
    study.load(files.results(*judged), run="bot", judge="j")
    agree("b")
    freeze_edition(by=study.operator)
    assert answers() == ["bot a 1 A1", "bot a 2 A2", "bot (2) b 1 B1"]


def test_loading_the_file_again_adds_nothing_and_other_answers_are_refused(study, agree):
    load(study)
    with pytest.raises(Refused, match="other answers wait for the run “bot”"):
        load(study, TABLE.replace("B1", "B9"))
    for key in "ab":
        agree(key)
        load(study)
    freeze_edition(by=study.operator)
    assert answers() == ["bot a 1 A1", "bot a 2 A2", "bot b 1 B1"]


def test_another_runs_edition_leaves_them_waiting(study, agree):
    agree("b")
    load(study, "case_id,answer\nb,Other\n", "other")
    assert answers() == ["other b 1 Other"]


def test_an_answer_to_a_reworded_case_keeps_what_it_replied_to(study, agree):
    reworded = [{"role": "user", "content": "Hello"}]
    case_actions.change_conversation(case=study.case("b"), messages=reworded, by=study.operator)
    agree("b")
    freeze_edition(by=study.operator)
    answer = Answer.objects.get()
    assert (answer.sent, answer.case_version.messages) == ([{"role": "user", "content": "Ho"}], reworded)


def test_they_move_with_an_archive_which_counts_as_seeing_them(study, agree, tmp_path):
    assert {case for _, case, _ in privacy.exposures(study.operator)} == {study.case(key).id for key in "ab"}
    commands.run("export", "study", "archive", "--output", tmp_path / "a.zip")
    erasure.erase_project(slug="study", by=study.operator)
    commands.run("import_archive", tmp_path / "a.zip")
    assert list(WaitingAnswer.objects.order_by("id").values_list("text", flat=True)) == ["A1", "A2", "B1"]


def test_they_obey_erasure_and_the_retention_period(study, agree):
    erasure.erase_case(case=study.case("b"), by=study.operator)
    with pytest.raises(Refused, match="case b was erased"):
        load(study)
    WaitingAnswer.objects.filter(text="A1").update(created_at=timezone.now() - timedelta(days=8))
    retention.set_retention(days=7, by=study.operator)
    jobs.run_if_free(Job.objects.get(kind="retention").id)
    assert list(WaitingAnswer.objects.values_list("text", flat=True)) == ["A2"]
