"""Saying how a file is to be read: on the import page, and in a command."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from benchmark import formats
from benchmark.formats.advice import Advice
from benchmark.formats.tabular.tables import write_csv
from reviewer.audits.models import Grade
from reviewer.portal import reading_options
from reviewer.portal.models import ColumnMapping
from reviewer.portal.uploads import column_lists, mappings
from reviewer.projects.models import Case, Member, Project
from reviewer.runs.models import Answer
from tests import files
from tests.method.rows import excel
from tests.web.commands import run


class Page:
    """The import page, as a browser would send it: every field, at what it shows unless it is changed."""

    def __init__(self, study, member, data):
        self.client = study.client(member)
        file = SimpleUploadedFile("file", data if isinstance(data, bytes) else data.encode())
        self.response = self.client.post(study.url("upload"), {"file": file}, follow=True)

    @property
    def text(self):
        return html.unescape(self.response.text)

    @property
    def shown(self):
        return {str(field.label): field.value() for field in self.response.context["form"]}

    def send(self, by_label=(), **buttons):
        form = self.response.context["form"]
        names = {str(field.label): field.name for field in form}
        data = {field.name: field.value() for field in form if field.value() is not None}
        data |= {names[label]: value for label, value in dict(by_label).items()}
        data = {name: value for name, value in data.items() if value is not False}
        self.response = self.client.post(self.response.request["PATH_INFO"], data | buttons, follow=True)
        return self

    def load(self, by_label=()):
        return self.send(by_label).send(load="")


@pytest.fixture
def lead(study):
    return study.join("Lead", "manager", "auditor")


VISIT = "visit,who,said,act\n4,Wren,Sleeping well?,question\n4,Ada,No.,other\n"
OF_A_VISIT = {"visit": "case_id", "who": "role", "said": "text"}
SPEAKERS = {"“Wren” means": "assistant", "“Ada” means": "user"}


def test_a_table_that_is_not_recognised_opens_on_its_rows_with_a_list_above_each_column(study, lead):
    page = Page(study, lead, VISIT)
    assert re.search(r"(?s)<details[^>]* open>.*<select name=\"column_3\".*Sleeping well", page.text)
    page.send(OF_A_VISIT).load(SPEAKERS)
    assert list(Case.objects.values_list("key", "preview")) == [("4", "No.")]


def test_what_was_said_is_remembered_for_the_same_headers_in_this_project_alone(study, lead):
    Page(study, lead, VISIT).send(OF_A_VISIT).load(SPEAKERS)
    later = "Who,Visit,Said,Act\nAda,5,Still awake.,other\n"
    page = Page(study, lead, later)
    assert ("1 case added" in page.text, "remembered from an earlier file" in page.text) == (True, True)
    assert "Nothing was imported" in Page(study, lead, later.replace("Act", "Mood")).text
    other = Project.objects.create(slug="other", name="Other", taxonomy={})
    assert mappings.recalled(other.id, formats.survey(later.encode())) is None


def test_a_discarded_mapping_is_not_remembered_and_an_erasure_forgets_names(study, lead):
    Page(study, lead, VISIT).send(OF_A_VISIT).send(SPEAKERS).send(discard="")
    assert not ColumnMapping.objects.exists()
    Page(study, lead, VISIT).send(OF_A_VISIT).load(SPEAKERS)
    Page(study, lead, "Fall,Frage\n9,Hallo\n").load({"Frage": "conversation"})
    run("erase", study.project.slug, "--case", "4")
    assert [mapping.reading["meanings"] for mapping in ColumnMapping.objects.all()] == [{}]


def test_none_is_obeyed_and_can_be_taken_back(study, lead):
    page = Page(study, lead, "id,prompt,Topic,Profile,User type\nk,Hi,ask Jo,female,teen\n")
    assert "mean the same" in page.text
    page.send({"Topic": "", "Profile": ""})
    assert [page.shown[header] for header in ("Topic", "Profile", "User type")] == ["", "", ""]
    page.load({"User type": "persona"})
    assert list(Case.objects.values_list("theme", "persona")) == [("", "teen")]


def test_two_columns_cannot_be_set_to_one_field(study, lead):
    page = Page(study, lead, "a,b\nHi,Ho\n").send({"a": "conversation", "b": "conversation"})
    assert "Two columns are set to “Conversation”" in page.text


def test_a_kind_and_a_missing_header_can_be_said_together_with_the_columns(study, lead):
    said = {"It holds": "cases", "Row of the header, or 0 for none": 0, "k": "case_id", "Hi": "conversation"}
    Page(study, lead, "k,Hi\nm,Ho\n").load(said)
    assert sorted(Case.objects.values_list("key", "preview")) == [("k", "Hi"), ("m", "Ho")]


TWO_BOTS = "id,prompt,arm,answer,criterion,points\nk,Hi,old,A,Asks,4\nk,Hi,new,B,Asks,4\n"


def test_one_of_two_chatbots_is_chosen_and_that_is_asked_for_each_file(study, lead):
    page = Page(study, lead, TWO_BOTS)
    assert "The column arm may say which chatbot" in page.text
    page.send({"arm": "run"}).send({"Which to load, by “arm”": "old"}).load(
        {"Which to load, by “arm”": "new"}
    )
    assert list(Answer.objects.values_list("text", flat=True)) == ["B"]
    assert "names more than one chatbot" in Page(study, lead, TWO_BOTS).text


def hidden_row():
    rows = [["prompt", "criterion", "points"], ["Hi", "Asks", 4], [None, "Withdrawn", 2]]
    return excel({"S": rows}, lambda book: setattr(book["S"].row_dimensions[3], "hidden", True))


def test_the_preview_lets_removed_rows_be_left_out(study, lead):
    page = Page(study, lead, hidden_row())
    assert "with 2 criteria" in page.text
    assert "with 1 criterion" in page.load({"Leave out the hidden and struck-out rows": "on"}).text


GRADES = "case_id,criterion_no,Dr P,Dr Q\nk,1,Yes,No\nk,2,No,\n"
JUDGED = "id,prompt,answer,criterion,points,met\nk,Hi,A,Asks,4,y\nk,Hi,A,Warns,2,n\n"


def graded():
    return Grade.objects.count(), Member.objects.filter(status=Member.Status.OUTSIDE).count()


def test_columns_can_be_said_to_be_clinicians(study, lead):
    study.upload(lead, JUDGED.encode(), run="r")
    page = Page(study, lead, GRADES).send({"Dr P": "each clinician", "Dr Q": "each clinician"})
    page.load({"Name of the audit": "a", "Name of the run": "r"})
    assert graded() == (3, 2)


@pytest.mark.parametrize(
    "options",
    [["--column-for-each", "clinician=Dr *"], ["--column", "clinician=Dr P", "--column", "clinician=Dr Q"]],
)
def test_a_command_can_say_so_too(db, tmp_path, options):
    (results := tmp_path / "r.csv").write_text(JUDGED)
    (grades := tmp_path / "g.csv").write_text(GRADES)
    run("import_results", "p", results, "--run", "r")
    with pytest.raises(CommandError, match="--column-for-each FIELD=HEADER"):
        run("import_grades", "p", grades, "--audit", "a", "--run", "r")
    run("import_grades", "p", grades, "--audit", "a", "--run", "r", *options)
    assert graded() == (3, 2)


@pytest.mark.parametrize(
    ("command", "data", "named", "options"),
    [
        (
            "import_cases",
            'prompt\n"C: A\nT: B\nC: C"\n',
            "--meaning",
            ["--meaning=C=user", "--meaning=T=assistant"],
        ),
        ("import_cases", "prompt,rubric\nHi,Asks\n", "--points N", ["--points", "3"]),
        (
            "import_cases",
            "k,Hi\n",
            "--header-row N",
            ["--header-row", "0", "--column", "conversation=Column 2"],
        ),
        ("import_results", TWO_BOTS.replace("arm", "bot"), "--only HEADER=VALUE", ["--only", "bot=new"]),
    ],
)
def test_a_command_names_the_option_that_helps(db, tmp_path, command, data, named, options):
    (path := tmp_path / "file").write_text(data)
    arguments = [command, "p", path, *["--run", "r"] * (command == "import_results")]
    with pytest.raises(CommandError, match=named):
        run(*arguments)
    assert not Project.objects.exists()
    run(*arguments, *options)
    assert Case.objects.count() == 1


def test_a_command_remembers_a_mapping_and_uses_it_only_for_a_file_that_needs_one(db, tmp_path):
    def load(text, *options):
        (path := tmp_path / "file").write_text(text)
        return run("import_cases", "p", path, *options)[1]

    load("Fall,Frage\n1,Hallo\n", "--column", "conversation=Frage", "--column", "case_id=Fall")
    assert "with the settings of the project's last file" in load("Frage,Fall\nUnd nun?,2\n")
    load("id,prompt,topic\n3,Hi,sleep\n", "--column", "theme=")
    load("id,prompt,topic\n4,Ho,sleep\n")
    assert dict(Case.objects.values_list("key", "theme")) == {"1": "", "2": "", "3": "", "4": "sleep"}


def test_every_piece_of_advice_has_its_option():
    assert all("(See " in reading_options.with_options([advice])[0] for advice in Advice)


@pytest.mark.parametrize(
    "data",
    [
        VISIT,
        TWO_BOTS,
        JUDGED.replace(",n\n", ",y\n").replace("Warns,2", "Blames,-2"),  # scores otherwise by each rule
        hidden_row(),
        "Номер;Что сказано\n007;Я не сплю\n".encode("cp1251"),
        'prompt\n"User: Hi\nAI: Hello"\n',
        files.jsonl(
            {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}]}
        ),
    ],
    ids=range(7),
)
def test_the_browser_names_no_option_or_command(study, lead, data):
    page = Page(study, lead, data)
    for kind in ("", "cases", "results", "criteria"):
        told = re.findall(r"(?s)class=\"note (?:error|warning)\".*?</(?:div|p)>\n", page.text)
        assert told
        assert not re.search(r"--[a-z]|import_", " ".join(told))
        if "It holds" in page.shown:
            page.send({"It holds": kind})


def test_a_clinician_is_not_shown_the_first_row_of_a_table_without_a_header(study):
    answer = "An answer that is long enough to be recognised later, when grading blind"
    assert (
        "An answer that" not in Page(study, study.join("A", "auditor", "expert"), f"k,{answer}\nm,Ho\n").text
    )


@pytest.mark.parametrize("kind", formats.TABLES)
def test_every_label_in_the_lists_works_as_a_header(kind):
    left_to_another_layout = {"logs": {"conversation", "user_message", "reply"}}.get(kind, set())
    fields = [field for field in formats.TABLES[kind] if field not in left_to_another_layout]
    fields = [field for field in fields if (kind, field) != ("grades", "criterion")]  # its number is used
    fields = [field for field in fields if field != "acuity"]  # it needs rows: see test_urgency_words.py
    table = write_csv([column_lists.label_of(field) for field in fields], [])
    assert sorted(formats.survey(table, formats.Reading(kind=kind)).columns) == sorted(fields)


@pytest.mark.parametrize(
    ("data", "is_made"),
    [
        (b"%PDF-1.7\n\x8f", False),
        (b"Dear all\nThe cases follow on Monday\n", False),
        (b"prompt,criterion,points\nHi,Asks,12\n", False),
        (files.jsonl(files.case_row("k") | {"acuity": "dire"}), False),
        (VISIT.encode(), True),
        (b"prompt,profile\nHi,a nurse\n", True),
    ],
)
def test_a_project_is_not_made_from_a_file_that_must_be_corrected(study, lead, data, is_made):
    lead.user.is_admin = True
    lead.user.save()
    sent = {"name": "Fresh", "file": SimpleUploadedFile("file", data)}
    page = study.client(lead).post("/projects/new/", sent, follow=True).text
    assert Project.objects.filter(name="Fresh").exists() == is_made
    assert ("No project was made" in page, "column_0" in page) == (not is_made, is_made)


def test_the_lists_outlast_a_change_of_kind_or_encoding_until_the_kind_is_not_known(study, lead):
    page = Page(study, lead, "a,b,topic\nHi,Ho,ask Jo\n").send(
        {"a": "conversation", "b": "answer", "topic": ""}
    )
    for change in ({"It holds": "cases"}, {"Encoding, if letters look wrong": "cp1252"}):
        page.send(change)
        assert [page.shown[name] for name in ("It holds", "a", "b", "topic")] == [
            "cases",
            "conversation",
            "",
            "",
        ]
    page.send({"It holds": ""})
    assert [page.shown[name] for name in ("a", "topic")] == ["", "theme"]


def test_a_kind_that_is_said_together_with_a_list_is_obeyed(study, lead):
    page = Page(study, lead, "prompt,answer,c\nHi,Ho,sleep\n").send({"It holds": "cases", "c": "theme"})
    assert (page.shown["It holds"], page.shown["c"]) == ("cases", "theme")


def test_cases_that_become_results_through_a_list_are_asked_for_their_chatbot(study, lead):
    page = Page(study, lead, "prompt,model,said\nHi,old,A\nHo,new,B\n").send({"said": "answer"})
    assert "names more than one chatbot" in page.text


def test_a_mapping_holds_when_the_header_has_moved(study, lead):
    row = "Row of the header, or 0 for none"
    Page(study, lead, "a,b\nk,Hi\n").send({row: 2}).send({row: 1}).load({"b": "conversation"})
    assert "1 case added" in Page(study, lead, "June\na,b\nm,Ho\n").text


def test_a_broken_character_in_a_header_does_not_break_the_page(study, lead):
    Page(study, lead, '{"a\\ud800": "Hi", "b\\u0000": 1}').load({"a\ufffd": "conversation"})
    assert Case.objects.get().preview == "Hi"


LONG = "Asks how long the trouble with sleep has gone on"


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (f"id,prompt,answer\nk,Hi,{LONG}\n", {"It holds": "members"}),
        (f"id,prompt,answer\nk,Hi,{LONG}\n", {"answer": "theme"}),
        (f"id,prompt,answer,{LONG}\nk,Hi,A,y\n", {"Column 4": "each criterion_no"}),
        (f"id,prompt,answer,{LONG}\nk,Hi,A,#REF!\n", {"Column 4": "each criterion"}),
    ],
)
def test_no_choice_shows_a_clinician_an_answer_or_a_criterion(study, data, said):
    assert LONG[:30] not in Page(study, study.join("A", "auditor", "expert"), data).send(said).text


def test_a_clinician_is_asked_about_a_verdicts_word_without_its_row(study, lead):
    data = JUDGED.replace(",n\n", ",FAIL\n")
    assert "Row 3" in Page(study, lead, data).text
    page = Page(study, study.join("A", "auditor", "expert"), data)
    assert ("“FAIL” means" in page.shown, "Row 3" in page.text) == (True, False)
