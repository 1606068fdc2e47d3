from reviewer.studies.families import contrasts
from reviewer.work.routing import router
from tests import files


def load(study, families, criteria=(("Asks", 5),), **labels):
    """Cases with rubrics, from {original: [variant, ...]}."""
    rows = (
        files.case_row(key, criteria=criteria, **labels.get(key, {}))
        | ({} if key == original else {"variant_of": original})
        for original, variants in families.items()
        for key in (original, *variants)
    )
    return study.load(files.jsonl(*rows))


def answer(study, met, run="run"):
    """`met` says, for each case, whether its one answer asks."""
    rows = (files.answer_row(key, [("Asks", 5, does)]) for key, does in met.items())
    return study.load(files.results(*rows), run=run, judge="judge").run


def fill(study, *people):
    load(study, {"kin": ["kin 1", "kin 2"]})
    run = answer(study, {"kin": True, "kin 1": True, "kin 2": False}, run="related")
    contrasts.ask(run=run, by=study.operator)
    held = [router.assign(slot=slot, to=people[0], by=study.operator) for slot in contrasts.slots_of(run)]
    contrasts.submit_opinion(assignment=held[0], fields={"finding": "cannot_tell"}, by=people[0])
