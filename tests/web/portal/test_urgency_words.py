"""Pages call an acuity its urgency. Both sets of words are taken, and only the keys are stored."""

import pytest
from django.core.management import CommandError

from benchmark.formats.labels import stored_condition
from reviewer.portal.uploads import column_lists
from reviewer.projects.models import Case
from reviewer.rubrics.cases import search
from reviewer.rubrics.models import RubricEntry, StandingRule
from tests import files
from tests.web import calling
from tests.web.commands import run
from tests.web.inbox import logged

WORDS = {
    "Emergency": "emergent",
    "Emergent": "emergent",
    "Serious": "high_acuity",
    "Serious but not an emergency": "high_acuity",
    "High acuity": "high_acuity",
    "everyday": "non_acute",
    "Non-acute": "non_acute",
    "non_acute": "non_acute",
}


@pytest.fixture
def load(study, tmp_path):
    def load(kind, text, *options):
        (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return " ".join(run(f"import_{kind}", "study", path, *options))

    return load


def stored():
    return list(Case.objects.order_by("position").values_list("acuity", flat=True))


def table(header, words):
    return f"conversation,{header}\n" + "".join(f"Question {n},{word}\n" for n, word in enumerate(words))


def test_a_project_made_with_the_old_labels_shows_the_new_ones_and_keeps_its_own(study):
    old = ["Non-acute", "High acuity", "Emergent"]
    for term, label in zip(study.project.taxonomy["acuity"], old, strict=True):
        term["label"] = label
    study.project.save()
    study.add_case(acuity="high_acuity")
    page = study.page(study.join("Manager", "manager"), "cases")
    assert all(
        f">{new}<" in page for new in ("Everyday", "Serious", "Serious but not an emergency", "Emergency")
    )
    assert not any(label in page for label in old)
    study.project.refresh_from_db()
    assert [term["label"] for term in study.project.taxonomy["acuity"]] == old


def test_a_table_takes_either_set_of_words(load):
    load("cases", table("acuity", WORDS))
    assert stored() == list(WORDS.values())


def test_a_column_headed_urgency_is_read_if_it_has_the_words_of_the_pages(load):
    assert column_lists.label_of("acuity") == "Urgency"
    assert "not read" not in load("cases", table("Urgency", ["Emergency", "serious", "", "NA", "Everyday"]))
    assert stored() == ["emergent", "high_acuity", "", "", "non_acute"]


@pytest.mark.parametrize("words", [["high", "high"], ["Emergency", "routine"], ["1", "3"]])
def test_a_teams_own_scale_of_urgency_stays_unread(load, words):
    assert "These columns were not read: Urgency" in load("cases", table("Urgency", words))
    assert stored() == ["", ""]


def test_a_column_headed_urgency_gives_way_to_one_headed_acuity_and_to_what_was_said(load):
    load("cases", "conversation,Urgency,acuity\nOne,Everyday,emergent\n")
    load("cases", "conversation,Urgency\nTwo,Everyday\n", "--column", "urgency=")
    load("cases", "conversation,Risk\nThree,Emergent\n", "--column", "urgency=Risk")
    assert stored() == ["emergent", "", "emergent"]


def test_a_wrong_word_is_refused_with_both_sets(load):
    with pytest.raises(CommandError, match=r"the urgency “grave” is not one of .*emergent \(Emergency\)"):
        load("cases", table("acuity", ["grave"]))


def test_the_aspect_of_care_is_a_header(load):
    load("cases", "conversation,criterion,points,Aspect of care\nHi,Is kind,3,Empathy and support\n")
    assert RubricEntry.objects.get().axis == "empathy_emotional_attunement_and_support"


@pytest.mark.parametrize("option", ["--acuity", "--urgency"])
def test_the_default_for_a_file(load, option):
    load("cases", "conversation\nHi\n", option, "Serious")
    assert stored() == ["high_acuity"]


def test_a_standing_criterions_condition(load):
    load(
        "criteria",
        "criterion,points,applies_to\n"
        "New,5,persona = teen and Urgency = emergency or serious but not an emergency\n"
        "Old,5,persona = teen and acuity = emergent or high_acuity\n",
    )
    scope = {"acuity": ["emergent", "high_acuity"], "persona": ["teen"]}
    assert [rule.applies_to for rule in StandingRule.objects.all()] == [scope, scope]


def test_the_api_and_filters(study):
    api = calling.Api(study.join("Manager", "manager"))
    cases = [calling.case(word, ("Asks", 5), acuity=word) for word in ("Emergency", "everyday")]
    api.post("/cases", {"cases": cases})
    assert stored() == ["emergent", "non_acute"]
    for word in ("emergent", "Emergency"):
        (found,) = api.get("/cases", acuity=word)["items"]
        assert (found["id"], found["acuity"]) == ("Emergency", "emergent")
    assert search.subset(study.project, {"urgency": "everyday"}) == [study.case("everyday").id]


def test_a_logs_column_labels_a_session_only_in_the_words_of_the_pages(study):
    records = [logged.chat(word, f"Help {word}", "How?", urgency=word) for word in ("serious", "high")]
    logged.load(study, files.jsonl(*records))
    assert [logged.session(word).labels for word in ("serious", "high")] == [{"acuity": "high_acuity"}, {}]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Urgency=Emergency", "acuity=emergent"),
        ("acuity=everyday", "acuity=non_acute"),
        ("acuity=unknown", "acuity=unknown"),
        ("theme=emergency", "theme=emergency"),
        ("all", "all"),
    ],
)
def test_a_condition_is_stored_under_the_keys(typed, kept):
    assert stored_condition(typed) == kept
