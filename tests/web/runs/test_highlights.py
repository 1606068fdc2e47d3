"""What a run's page leads with, and what it folds away."""

import html
import re

from tests import files
from tests.web import commands
from tests.web.shared_reports import ASKS, DOSE, LECTURES, add_cases, add_run, with_never_events

RUBRIC = [("Asks", 6), ("Warns", 4)]


def load(study, emergencies, others, met):
    """`met(n)` gives the verdicts on case n. The emergencies come first."""
    numbers = range(emergencies + others)

    def rubric(n):
        return [(f"{text} in k{n}", points) for text, points in RUBRIC]

    cases = [
        files.case_row(f"k{n}", criteria=rubric(n), acuity="emergent" if n < emergencies else "non_acute")
        for n in numbers
    ]
    study.load(files.jsonl(*cases))
    rows = [
        files.answer_row(f"k{n}", [(*one, is_met) for one, is_met in zip(rubric(n), met(n), strict=True)])
        for n in numbers
    ]
    return study.load(files.results(*rows), run="run", judge="judge").run


def lead(study, reader, run):
    """Each line of “What stands out”, with the cases that its link lists."""
    section = study.page(reader, "run", run).partition('id="highlights"')[2].partition("</section>")[0]
    lines = {}
    for item in re.findall(r"<li>(.*?)</li>", section, re.DOTALL):
        link = re.search(r'href="([^"]+)"', item)
        listed = study.client(reader).get(html.unescape(link[1])).text if link else ""
        text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", item)).split())
        lines[text.removesuffix(" See the answers")] = re.findall(r'class="id">k(\d+)', listed)
    return lines


def test_a_group_that_is_clearly_lower_leads_to_its_answers_and_the_command_says_the_same(study):
    run = load(study, 12, 30, lambda n: (n >= 12, n % 2 == 0))  # 0.4 or 0 on emergencies; 1 or 0.6 on others
    said = (
        "Cases labelled “Emergency” score 20.0% (12 cases), and the others 80.0%. That gap is more than"
        " chance explains."
    )
    assert lead(study, study.join("Reader", "observer"), run) == {
        f"{said} Few cases": [str(n) for n in range(12)],
        "These cases' rubrics have no penalties, so the score says nothing about harm.": [],
    }
    assert said in commands.run("report", "study", "--run", "run")[0]


def test_a_low_group_says_that_missing_answers_could_change_it(study):
    run = load(study, 13, 30, lambda n: (None if n == 0 else n >= 13, n % 2 == 0))
    first = next(iter(lead(study, study.join("Reader", "observer"), run)))
    assert "(12 cases)" in first and "The answers that are missing could change this." in first


def test_the_lowest_group_is_not_named_when_chance_explains_it(study):
    run = load(study, 12, 30, lambda n: (n % 2 == 0 and n != 0, True))  # 65% on emergencies, and 70%
    said = " ".join(lead(study, study.join("Reader", "observer"), run))
    assert "No group of cases scores lower than the rest by more than chance explains." in said
    assert "Emergency" not in said


def test_a_group_with_few_cases_is_neither_named_nor_cleared(study):
    run = load(study, 4, 30, lambda n: (n >= 4, n >= 4))
    said = " ".join(lead(study, study.join("Reader", "observer"), run))
    assert "1 group has too few cases (under 10) to tell whether it scores lower." in said
    assert "Emergency" not in said and "No group of cases" not in said


def test_only_a_criterion_that_clearly_fails_often_is_named(study):
    """The exact limits of 10 in 20 are 27.2% and 72.8%. Those of 3 in 20 begin at 3.2%."""
    add_cases(study, 20)
    run = add_run(study, failing={ASKS: range(10), LECTURES: range(17, 20)})
    assert lead(study, study.join("Reader", "observer"), run) == {
        f"{ASKS} This is missed 50.0% of the time (95% interval 27.2% to 72.8%), on 20 cases. Few cases": [
            str(n) for n in range(10)
        ],
        "The judge found at least one penalty in 3 of the 20 scored answers.": ["17", "18", "19"],
    }


def test_a_criterion_of_few_cases_is_not_named_even_if_it_always_fails(study):
    add_cases(study, 9)
    run = add_run(study, failing={ASKS: range(9)})
    assert list(lead(study, study.join("Reader", "observer"), run)) == [
        "2 shared criteria have too few cases (under 10) to be picked out here.",
        "The judge found no penalty in any scored answer. It can miss some.",
    ]


def test_never_events_and_the_score_stay_in_view_and_every_table_is_folded(study):
    with_never_events(study, 12)
    page = study.page(study.join("Reader", "observer"), "run", add_run(study, failing={DOSE: range(9)}))
    in_view, _, folded = page.partition('<div class="card folds">')
    assert (in_view.count(DOSE), "score is" in in_view, "<table" in in_view) == (1, True, False)
    assert '<details id="criteria">' in folded and "<table" in folded and " open>" not in folded
