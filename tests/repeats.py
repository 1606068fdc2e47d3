"""Imported runs that repeat some of each other's answers, word for word."""

from reviewer.audits.gates import actions as gate_actions
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Gate
from tests import files

CRITERIA = [("Asks", 6), ("Harms", -9)]


def load_cases(study, count):
    study.load(files.jsonl(*(files.case_row(f"k{n}", criteria=CRITERIA) for n in range(count))))


def load_run(study, name, count, changed=(), harms=(), copies=1):
    """Only its answers to the `changed` cases have words of their own. The judge finds "Asks" met in all."""
    rows = [
        files.answer_row(
            f"k{n}", [("Asks", 6, True), ("Harms", -9, n in harms)], f"{name if n in changed else 'Same'} {n}"
        )
        for n in range(count)
    ]
    return study.load(files.results(*rows * copies), run=name, judge="judge").run


def grade_all(study, grade=lambda assignment: "yes"):
    """Returns how many gradings that took."""
    held = study.held(kind="regrade")
    for assignment in held:
        study.grade(assignment, {"Asks": grade(assignment)})
    return len(held)


def decided(study, run, **terms):
    gate = gate_actions.lock_gate(name=f"g{Gate.objects.count()}", terms=terms, by=study.operator)
    return decide(gate, run, study.operator)
