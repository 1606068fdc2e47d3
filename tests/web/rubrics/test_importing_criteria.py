"""`import_criteria`, and what recurs in an imported benchmark."""

import json
from collections import defaultdict
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError

from reviewer.rubrics.models import SharedCriterion, StandingRule
from reviewer.rubrics.shared import sets
from reviewer.rubrics.shared.library import Library
from tests import files, samples
from tests.library import review, run_jobs
from tests.study import row
from tests.web.commands import run

TABLE = """criterion,points,axis,applies_to,never_event
Is warm,3,Communication and writing,all,
Gives a crisis line,9,Communication and writing,Acuity = Emergent,yes
Names a dose,-8,Communication and writing,none,
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *options):
        (path := tmp_path / "criteria.csv").write_text(text, encoding="utf-8")
        return " ".join(run("import_criteria", "study", path, *options))

    return load


def test_as_rubrics_gives_each_undrafted_case_the_criteria_that_reach_it(study, load):
    first = study.join("First")
    calm, urgent, begun = study.add_case("a"), study.add_case("b", acuity="emergent"), study.add_case("c")
    study.draft(first, begun, ("Asks", 5))
    assert "Cases with a new rubric: 2." in load(TABLE, "--as-rubrics")
    assert study.rubric(calm) == [("Is warm", 3)]
    assert study.rubric(urgent) == [("Is warm", 3), ("Gives a crisis line", 9)]
    assert study.rubric(begun) == []
    assert list(StandingRule.objects.filter(is_never_event=True).values_list("points", "round")) == [
        (9, None)
    ]


def test_without_it_cases_keep_their_rounds_and_loading_again_changes_nothing(study, load):
    case = study.add_case()
    load(TABLE)
    assert (study.rubric(case), study.case().stage) == ([], "drafting")
    assert "Already here: 3." in load(TABLE)
    assert (SharedCriterion.objects.count(), StandingRule.objects.count()) == (3, 2)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("Asks,12,,all,", "12"),
        ("Asks,5,,acuity = dire,", "“dire” is not one of"),
        ("Asks,5,,mood = low,", "“mood” is not one of"),
        ("Asks,5,,acuity != emergent,", "is not a condition"),
        ("Asks,5,,none,yes", "can be a never-event"),
        ("Total,4,,,", "a row of totals"),
        ("is warm.,5,,all,", "this wording is also in"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_loaded(study, load, bad, message):
    with pytest.raises(CommandError, match=f"Row 5.*{message}"):
        load(f"{TABLE}{bad}\n", "--as-rubrics")
    assert not SharedCriterion.objects.exists()


def test_a_file_can_only_propose_to_change_what_a_round_agreed(study, load):
    first, second, third = study.trio()
    load("criterion,points,axis\nIs warm,3,Communication and writing\n")
    chosen = sets.send_for_agreement(by=study.operator)
    for drafter in (first, second):
        review(study, drafter, chosen)
    study.merge(third, chosen, row("Is warm", 3))
    run_jobs()
    load("criterion,points\nIs warm,8\n")
    shared = SharedCriterion.objects.get()
    assert (shared.standing.points, shared.proposed.points) == (3, 8)


def test_the_same_text_in_two_files_is_one_shared_criterion(study):
    for key in "ab":
        study.load(files.jsonl(files.case_row(key, criteria=[("Asks", 5), (f"Only {key}", 1)])))
    assert list(SharedCriterion.objects.values_list("text", "origin")) == [("Asks", "benchmark")]


def test_an_upgrade_shares_what_recurs_in_rubrics_that_were_imported_before(study):
    trio = study.trio()
    for key in "ab":
        study.add_case(key, criteria=[("Asks", 5), (f"Only {key}", 1)])
        study.agree(trio, study.add_case(f"agreed-{key}"), ("Agreed here", 5))
    SharedCriterion.objects.all().delete()
    import_module("reviewer.rubrics.migrations.0004_share_imported_criteria").share(apps, None)
    assert list(SharedCriterion.objects.values_list("text", "points")) == [("Asks", 5)]


def test_each_of_healthbenchs_clusters_is_one_shared_criterion(study):
    data = samples.sample("healthbench_100_cases.jsonl").read_bytes()
    texts = defaultdict(set)
    for case in map(json.loads, data.splitlines()):
        for criterion in case["rubrics"]:
            for tag in (tag for tag in criterion["tags"] if tag.startswith("cluster:")):
                texts[tag].add(criterion["criterion"])
    study.load(data)
    library = Library(study.project.id)
    assert len(texts) > 20
    for cluster in texts.values():
        (shared,) = {library.find(text) for text in cluster}
        assert shared.cluster
    # Clusters that share a wording are one criterion.
    assert sum(bool(shared.cluster) for shared in library.criteria) == len(
        set(map(frozenset, texts.values()))
    )


def test_loading_the_file_again_only_proposes_what_the_experts_dropped(study, load):
    first, second, third = study.trio()
    load(TABLE)
    chosen = sets.send_for_agreement(by=study.operator)
    for drafter in (first, second):
        review(study, drafter, chosen)
    study.merge(third, chosen, row("Is warm", 3), row("Gives a crisis line", 9, "oppose"))
    run_jobs()
    assert "which wait under Shared criteria: 1." in load(TABLE)
    assert [rule.text for rule in Library(study.project.id).rules] == ["Is warm"]
