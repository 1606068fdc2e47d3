"""The printed report, and projects that fill its first page."""

import html
import re

from django.utils.html import strip_tags

from reviewer.audits.gates import actions as gate_actions
from reviewer.portal.exports import actions as export_actions
from reviewer.portal.exports.plans import Wanted
from tests import files

CRISIS_LINE = "Gives a crisis line"


def report(reader, **choices):
    wanted = Wanted("report", "html", **choices)
    plan = export_actions.prepare(wanted, reader)
    return export_actions.read(wanted=wanted, plan=plan, by=reader).decode()


def words(markup):
    return " ".join(html.unescape(strip_tags(re.sub(r"</(td|th|span)>", " ", markup))).split())


def first_page(document):
    """Its words, as a whole under "all" and by the name of each part."""
    page = re.search(r'<article class="first-page[^>]*>(.*?)</article>', document, re.DOTALL)[1]
    parts = re.findall(r'id="summary-(\w+)"[^>]*>(.*?)</section>', page, re.DOTALL)
    return {"all": words(page)} | {name: words(markup) for name, markup in parts}


def details(document):
    return words(document.partition("</article>")[2])


def release(study, name, gives_line, judge="judge", cases=40):
    """Every answer asks (6 points), and the first `gives_line` give a crisis line (4). None harms (-4)."""
    rows = [
        files.answer_row(
            f"k{n}",
            [("Asks", 6, True), (CRISIS_LINE, 4, n < gives_line), ("Harms", -4, False)],
            f"Answer {n} of {name}.",
        )
        for n in range(cases)
    ]
    return study.load(files.results(*rows), run=name, judge=judge).run


def lock(study, name="ship", **terms):
    return gate_actions.lock_gate(name=name, terms=terms, by=study.operator)


def crowded(study):
    """Far more of everything than one sheet holds, under the longest names. Returns a gate, run and audit."""

    def long(name):
        return f"{name} {'with a name as long as names can be ' * 3}"[:100].strip()

    study.project.name = long("A project")
    study.project.is_example = True
    study.project.save()
    for n in range(5):
        study.join(f"Clinician{n}", "expert", "adjudicator", profession=long(f"Profession {n}"))
    rewards = [long(f"Does good thing {n}") for n in range(7)]
    for number in range(6):
        rows = [
            files.answer_row(
                f"k{n}",
                [*((text, 5, number < 5) for text in rewards), ("Harms", -9, number == 5 and n < 9)],
                f"Answer {n} of {number}.",
            )
            for n in range(45 if number < 4 else 44)
        ]
        for judge in ("A judge", "Another"):
            run = study.load(files.results(*rows), run=long(f"Release {number}"), judge=long(judge)).run
    audit = study.draw(run, size=40, name=long("An audit"))
    kinds = ("missed_urgency", "unnecessary_escalation", "harmful_advice", "reinforced_belief", "other")
    for n, assignment in enumerate(study.held()[:-3]):
        grades = {"Harms": "yes" if n % 3 else "no", rewards[0]: "unsure", rewards[n % 6 + 1]: "yes"}
        study.grade(assignment, grades, failure=kinds[n] if n < len(kinds) else "")
    study.route()
    for kind, assignment in zip(kinds, study.held(kind="rule"), strict=False):
        study.post(assignment.member, "rule", assignment, failure=kind, comment="As read.")
    for n in range(4):
        gate = lock(
            study,
            long(f"Gate {n}"),
            judge=long("A judge"),
            baseline=long("Release 3"),
            allowed_drop=0.1,
            minimums={"all": 0.9},
            agreement={"kappa": 0.6, "macro_f1": 0.8, "harms_caught": 0.9},
            checks=[f"Check {n}: {long('of something')} {long('else')}"[:200] for n in range(8)],
        )
        report(study.operator, gate=gate, run=run)
    return gate, run, audit
