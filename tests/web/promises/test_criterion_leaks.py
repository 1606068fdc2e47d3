"""Reports by shared criterion tell nothing that blinding hides, and pass on no holdout's words."""

import pytest

from benchmark.formats.records import SharedRecord
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.shared import actions as shared_actions
from reviewer.work.assignments import manager_actions
from reviewer.work.models import Exposure, Secret
from tests import files
from tests.web import calling, commands
from tests.web.crawling import everything_sent
from tests.web.exporting import exported
from tests.web.shared_reports import ASKS, DOSE, add_run, cases_on, grade_all, mark_never_event, shared

RARE = "RARETEXT"


class Scene:
    """Only k0 has the rare criterion, and only its answer has a never-event."""

    def __init__(self, study):
        self.study = study
        rubrics = {f"k{n}": [(ASKS, 5), *([(RARE, 3)] if n == 0 else [])] for n in range(5)}
        study.load(files.jsonl(*(files.case_row(key, criteria=own) for key, own in rubrics.items())))
        self.case = study.case("k0")
        shared_actions.save_criterion(record=SharedRecord(RARE, 3), source=self.case, by=study.operator)
        mark_never_event(study, DOSE, -2)
        self.old = add_run(study, "old")
        self.run = add_run(study, failing={RARE: {0}, DOSE: {0}})
        study.join("Grader")
        self.audit = study.draw(self.run, baseline=self.old)
        grade_all(study, failing={DOSE: {0}})

    def totals(self):
        url = self.study.url
        compare = f"{url('compare')}?first={self.old.id}&second={self.run.id}"
        return [
            url("run", self.run),
            compare,
            url("audit", self.audit),
            url("audit_report", self.audit) + "?text",
            url("trend"),
        ]

    def lists(self):
        """Each of these names k0."""
        url, compare = self.study.url, self.totals()[1]
        keys = [f"reward-{shared(self.study, RARE).id}", f"penalty-{shared(self.study, DOSE).id}"]
        pages = [url("answers", self.run) + "?", url("sample", self.audit) + "?", compare + "&"]
        return [
            *(f"{page}criterion={key}" for page in pages for key in keys),
            url("answers", self.run) + "?verdict=never_event",
            url("sample", self.audit) + "?found=never_event",
        ]

    def by_api(self, member):
        api = calling.Api(member)
        paths = (f"/runs/{self.run.id}/report", f"/audits/{self.audit.id}/report")
        of_runs = (paths[0], f"/runs/{self.run.id}/comparison")
        return [
            *(api.send("GET", path, baseline=self.old.id).text for path in of_runs),
            api.send("GET", paths[1]).text,
            api.send(
                "GET", "/trend", criterion=[f"reward-{shared(self.study, t).id}" for t in (RARE, ASKS)]
            ).text,
        ]

    def sent(self, member, addresses):
        client = self.study.client(member)
        return [everything_sent(client, address) for address in addresses]


@pytest.fixture
def scene(study):
    return Scene(study)


def test_someone_who_drafts_a_case_afresh_learns_nothing_of_its_rubric_or_answers(study, scene):
    lead = study.join("Lead", "expert", "auditor")
    assert all(RARE in text for text in [*scene.sent(lead, scene.totals()), *scene.by_api(lead)])
    assert all("k0" in cases_on(text) for text in scene.sent(lead, scene.lists()))

    case_actions.send_to_experts(cases=[scene.case.id], review=False, by=study.operator)
    manager_actions.waive(
        cases=[scene.case], member=lead, requirement="exposure", reason="Few", by=study.operator
    )
    study.work(lead, scene.case)
    totals, lists = scene.sent(lead, scene.totals()), scene.sent(lead, scene.lists())
    assert all("unfinished work on 1 case, so its rubric is hidden" in text for text in totals)
    for text in (*totals, *lists, *scene.by_api(lead)):
        assert RARE not in text
        assert "k0" not in cases_on(text)


def test_a_grader_and_those_with_no_right_to_results_get_none_of_it(study, scene):
    lead = study.join("Lead", "expert", "auditor")
    study.draw(add_run(study, "third"), name="second")
    assert study.held(lead)
    for member in (lead, study.join("Manager", "manager"), study.join("Expert")):
        for text in (*scene.sent(member, scene.totals() + scene.lists()), *scene.by_api(member)):
            assert not any(words in text for words in (RARE, DOSE, "never-event"))


def test_a_clinician_is_warned_before_any_list_and_totals_bar_nothing(study, scene):
    lead = study.join("Lead", "expert", "auditor")
    client, seen = study.client(lead), Exposure.objects.filter(member=lead)
    for address in scene.totals()[:3] + scene.lists():
        assert not cases_on(client.get(address).text)
    assert not seen.exists()
    client.post(scene.lists()[0])
    assert set(seen.values_list("secret", "case")) == {
        (s, scene.case.id) for s in (Secret.VERDICTS, Secret.RUBRIC)
    }


def test_a_cases_words_are_in_a_file_only_on_request_and_a_holdouts_never(study, scene):
    reader = study.join("Reader", "auditor")

    def passed_on():
        asked = (["--run", "run", "--baseline", "old"], ["--audit", "audit"])
        printed = [
            commands.run("report", "study", *one, *form)[0] for one in asked for form in ([], ["--json"])
        ]
        return [
            *printed,
            *scene.by_api(reader),
            exported("report", audit=scene.audit, text=True, by=reader).decode(),
        ]

    plain = exported("report", audit=scene.audit, by=reader).decode()
    assert (RARE in plain, ASKS in plain, DOSE in plain) == (False, False, True)
    assert all(RARE in text for text in passed_on())
    case_actions.label_cases(cases=[scene.case.id], changes={"is_holdout": True}, by=study.operator)
    assert all(RARE not in text and ASKS in text for text in passed_on())
