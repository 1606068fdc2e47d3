from reviewer.studies.own_answers import actions as own_answer_actions


def fill(study, *people):
    for key in ("to answer", "answered"):
        study.add_case(key, criteria=[("Asks", 5)])
    run = own_answer_actions.commission(name="Ours", size=None, by=study.operator)
    held = study.work(people[0], study.case("answered"))
    own_answer_actions.submit_answer(assignment=held, fields={"comment": "Hello"}, by=people[0])
    study.work(people[0], study.case("to answer"))
    return run
