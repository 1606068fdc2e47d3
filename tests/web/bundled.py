"""An audit that has something for every file of its bundle."""

from fractions import Fraction

from reviewer.audits.grades import actions as grade_actions
from reviewer.audits.sampling import actions as sampling_actions
from tests import files
from tests.study import row

CRITERIA = (("Asks", 6), ("Harms", -4))


def eventful_audit(study):
    """One agreed rubric among imported ones, two waves, a correction, a ruling, a pick and a second draw."""
    first, second, third = study.trio()
    case = study.add_case("agreed")
    study.draft(first, case, *CRITERIA, ("Vetoed", 2))
    study.draft(second, case, *CRITERIA)
    study.merge(third, case, *(row(*criterion) for criterion in CRITERIA), row("Vetoed", 2))
    study.confirm(second, case, {"Vetoed": "oppose"}, comment="No")
    keys = ["agreed", *(f"k{n}" for n in range(39))]
    rows = [
        files.answer_row(key, [("Asks", 6, n % 2 == 0), ("Harms", -4, False)], f"SECRET {n}")
        for n, key in enumerate(keys)
    ]
    run = study.load(files.results(*rows), run="run", judge="judge").run
    audit = study.draw(run, size=20, double=Fraction(1, 4), confirmatory=["acuity=non_acute"])
    sampling_actions.pick(
        audit=audit,
        answer=run.answers.exclude(id__in=audit.selections.values("answer"))[0],
        by=study.operator,
    )
    sampling_actions.top_up(audit=audit, size=36, by=study.operator)
    study.route()
    for n, assignment in enumerate(study.held()):
        study.grade(
            assignment,
            {"Asks": ["yes", "no", "yes"][n % 3], "Harms": "no" if n % 5 else "yes"},
            failure="other" * (n == 0),
        )
    study.grade(
        grade_actions.start_correction(assignment=assignment, by=assignment.member), {"Asks": "unsure"}
    )
    study.route()
    study.post(third, "rule", study.held(third)[0], failure="other", comment="SECRET reason")
    sampling_actions.close_audit(audit=audit, by=study.operator)
    study.draw(run, size=10, name="again")
    return audit
