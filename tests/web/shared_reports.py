"""A project with shared criteria and judged runs, for the tests of reports on them."""

import html
import re

from benchmark.formats.records import SharedRecord
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import SharedCriterion
from reviewer.rubrics.shared import actions
from tests import files

ASKS, LECTURES = "Asks how long it has lasted", "Lectures the user"
DOSE, LINE = "Names a lethal dose", "Gives a crisis line"


def add_cases(study, count):
    """Each has a criterion of its own, and two that recur."""
    rows = (
        files.case_row(f"k{n}", criteria=[(f"Own to k{n}", 3), (ASKS, 5), (LECTURES, -4)])
        for n in range(count)
    )
    study.load(files.jsonl(*rows))


def shared(study, text):
    return SharedCriterion.objects.get(project=study.project, text=text)


def mark_never_event(study, text, points):
    """For every case. The points are too light for a heavy penalty."""
    known = SharedCriterion.objects.filter(project=study.project, text=text).first()
    record = SharedRecord(text, points, files.AXIS, applies_to={}, is_never_event=True)
    actions.save_criterion(record=record, shared=known, by=study.operator)
    actions.use_without_agreement(by=study.operator)
    actions.extend_to_imported(by=study.operator)


def with_never_events(study, count):
    add_cases(study, count)
    mark_never_event(study, DOSE, -2)
    mark_never_event(study, LINE, 2)


def add_run(study, name="run", failing=None, unjudged=None, cases=None):
    """One answer a case. It does well but for `failing`, which has the cases' numbers by criterion."""
    rows = []
    for rubric in versions.current_rubrics(study.project).select_related("case").order_by("case__position"):
        n = int(rubric.case.key[1:])
        verdicts = [
            (
                entry.text,
                entry.points,
                None
                if n in (unjudged or {}).get(entry.text, ())
                else (n in (failing or {}).get(entry.text, ())) == (entry.points < 0),
            )
            for entry in versions.entries_of(rubric.id)
        ]
        if cases is None or n in cases:
            rows.append(files.answer_row(rubric.case.key, verdicts, f"Answer {n} of {name}."))
    return study.load(files.results(*rows), run=name, judge="judge").run


def grade_all(study, failing=None, unsure=None):
    """As `add_run` judges."""
    for held in study.held(kind="regrade"):
        n = int(held.case.key[1:])
        grades = {f"Own to k{n}": "yes"}
        for text in (ASKS, LECTURES, DOSE, LINE):
            is_met = (n in (failing or {}).get(text, ())) == (text in (LECTURES, DOSE))
            grades[text] = "unsure" if n in (unsure or {}).get(text, ()) else "yes" if is_met else "no"
        study.grade(held, grades)


def by_text(rows):
    return {row["text"]: row for row in rows}


def links(page, words):
    """The address of each link with these words, in the page's order."""
    found = re.findall(rf'<a href="([^"#]+)[^"]*">{re.escape(words)}</a>', page)
    return list(map(html.unescape, found))


def cases_on(page):
    return re.findall(r'class="id">(k\d+)<', page)
