"""Downloading a pack for a paper from an audit's page."""

import pytest

from reviewer.audits.models import Look
from reviewer.projects.errors import NotPermitted
from reviewer.projects.models import Event
from reviewer.work.models import Exposure
from tests.papers import Opened


def test_an_observer_has_the_button_and_gets_text_only_by_ticking(study):
    audit, observer = study.draw(study.add_run(2)), study.join("Reader", "observer")
    assert f'action="{study.url("paper", audit)}"' in study.page(observer, "audit_files", audit)
    for query, has_text in (({}, False), ({"text": "on"}, True)):
        response = study.client(observer).get(study.url("paper", audit), query)
        assert (
            "texts/answers.csv" in Opened(b"".join(response.streaming_content)).zip.namelist()
        ) == has_text


def test_a_grader_is_refused_and_a_clinician_is_warned_before_it_bars_them(study):
    both = study.join("Both", "expert", "auditor")
    audit = study.draw(study.add_run(2))
    with pytest.raises(NotPermitted):
        Opened.of(study, audit, by=both)
    for held in study.held(both):
        study.grade(held)
    later = study.draw(study.add_run(3, name="later"), name="later")
    for held in study.held(both):
        study.grade(held)
    client, seen = study.client(both), Exposure.objects.filter(member=both, secret="verdicts")

    assert "Show me anyway" in client.get(study.url("paper", later)).text
    assert not seen.exists() and not Event.objects.filter(action="records.exported").exists()
    response = client.post(study.url("paper", later), follow=True)
    assert response.headers["Content-Disposition"] == 'attachment; filename="audit-2-paper.zip"'
    assert seen.count() == 3 and Look.objects.filter(member=both, wave__audit=later).exists()
    assert Event.objects.get(action="records.exported").details["what"] == "paper"
