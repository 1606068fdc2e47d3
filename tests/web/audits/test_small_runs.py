"""A gate does not ask for another audit of a run that is too small for any."""

import pytest

from reviewer.audits.sampling import actions as sampling_actions
from tests.web.audits.test_gate_evidence import decided, grade_all


@pytest.mark.parametrize(("answers", "is_too_small"), [(20, True), (30, False)])
def test_another_audit_is_advised_only_if_one_could_be_enough(study, answers, is_too_small):
    study.join("Expert")
    run = study.add_run(answers)
    audit = study.draw(run, size=20)
    grade_all(study)
    sampling_actions.close_audit(audit=audit, by=study.operator)
    reason = decided(study, run, minimums={"all": 0.3}).requirements[1].reason
    assert ("only 20 to draw from" in reason) is is_too_small
    assert ("draw another" in reason) is not is_too_small
