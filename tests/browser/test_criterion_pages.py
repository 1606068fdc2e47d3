"""From a run's never-event to its answer, and on to an audit, at both widths."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import accessible, activate, arrive
from tests.web.shared_reports import ASKS, DOSE, add_run, grade_all, with_never_events

pytestmark = pytest.mark.thorough


def test_an_auditor_follows_a_never_event_by_keyboard(committed_study, visit):
    study = committed_study
    with_never_events(study, 6)
    old, new = add_run(study, "old"), add_run(study, "new", failing={DOSE: {2}, ASKS: {0, 1}})
    study.join("Expert")
    audit = study.draw(new, baseline=old)
    grade_all(study, failing={DOSE: {3}})

    page = visit(study.join("Reader", "auditor"), "run", new)
    accessible(page)
    asks = page.get_by_role("rowheader", name=ASKS)
    expect(asks).to_be_hidden()
    for fold in page.locator(".folds > details > summary").all():
        fold.press("Enter")
    expect(asks).to_be_visible()
    accessible(page)
    page.reload()
    activate(page, "1 answer does this", "link")
    arrive(page, "Answers")
    expect(page.locator("tbody .id")).to_have_text(["k2"])
    for address in (f"{study.url('compare')}?first={old.id}&second={new.id}", study.url("audit", audit)):
        page.goto(address)
        accessible(page)
    activate(page, "Read these answers", "link")
    arrive(page, "The sample")
    expect(page.locator("tbody .id")).to_have_text(["k3"])
