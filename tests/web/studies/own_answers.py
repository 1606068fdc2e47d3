from reviewer.studies.own_answers import writing


def fill(study, *people):
    for key in ("to answer", "answered"):
        study.add_case(key, criteria=[("Asks", 5)])
    run = writing.commission(name="Ours", size=None, by=study.operator)
    held = study.work(people[0], study.case("answered"))
    writing.submit_answer(assignment=held, fields={"comment": "Hello"}, by=people[0])
    study.work(people[0], study.case("to answer"))
    return run
