import io
from datetime import date

import openpyxl
import pytest

from benchmark.formats import FormatError, Reading, read
from reviewer.projects import member_import
from reviewer.projects.models import Member

CLEAN = "email,name,roles,languages,treats_minors,licence_issuer,licence_number,licence_expires,verified\n"
CLEAN += 'a@site.test,Zoë,"expert, adjudicator","en, pt",yes,Board,007,2031-03-04,yes\n'
TYPED = (
    "Our cohort;;\r\n\r\nE-mail Address;Notes;Full name;Role;Language;Works with minors?;Issued by;License"
    " No.;Expiry;Verified\r\n"
)
TYPED += " A@Site.test ;x;Zoë;Expert / Adjudicator;English, pt-BR;Y;Board;007;2031/3/4;TRUE\r\n;;;\r\n"


def invite(study, data, encoding=""):
    return member_import.invite_from_table(
        rows=read(data, Reading(encoding=encoding, kind="members")).rows, by=study.operator
    )


def workbook():
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("People")
    sheet.append(CLEAN.splitlines()[0].split(","))
    sheet.append(
        [
            "a@site.test",
            "Zoë",
            "expert\nadjudicator",
            "English; Portuguese",
            True,
            "Board",
            "007",
            date(2031, 3, 4),
            1,
        ]
    )
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (CLEAN.encode(), ""),
        (TYPED.encode("utf-8-sig"), ""),
        (TYPED.encode("cp1252"), "cp1252"),
        (TYPED.replace(";", "\t").encode("utf-16"), ""),
        (workbook(), ""),
    ],
    ids=["clean", "as typed", "windows", "unicode text", "workbook"],
)
def test_each_way_of_keeping_the_list_gives_the_same_member(study, data, encoding):
    ((member, _),), known = invite(study, data, encoding)
    assert (member.email, member.invited_name, member.roles, member.languages) == (
        "a@site.test",
        "Zoë",
        ["expert", "adjudicator"],
        ["en", "pt"],
    )
    assert (member.treats_minors, member.licence_number, member.licence_expires) == (
        True,
        "007",
        date(2031, 3, 4),
    )
    assert (member.verified_by, known) == (study.operator, 0)
    assert invite(study, data, encoding) == ([], 1)


def test_every_problem_is_listed_with_its_place_and_nobody_is_invited(study):
    rows = [
        "good@site.test,en,,",
        "bad,en,,",
        "b@site.test,Klingon,,",
        "c@site.test,en,01/02/2031,",
        "GOOD@site.test,en,,",
        "d@site.test,,,",
        "e@site.test,en,,?",
    ]
    with pytest.raises(FormatError) as error:
        invite(study, "\n".join(["Email,Languages,Expiry,Minors", *rows]).encode())
    places = [problem.partition(":")[0] for problem in error.value.problems]
    assert places == [
        f"Row {n}, column {name}"
        for n, name in enumerate(["Email", "Languages", "Expiry", "Email", "Languages", "Minors"], 3)
    ]
    assert not Member.objects.filter(is_operator=False).exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("email,name\na@site.test,Наталья Иванова\n".encode("cp1251"), "encoding"),
        (b"name\nSomeone", "No column is headed"),
        (b"email,languages\na@site.test,en,pt", "Row 2: it has more cells than the header"),
        (b"email,E-mail\na@site.test,b@site.test", "mean the same"),
        (workbook()[:200], "workbook is damaged"),
    ],
    ids=["encoding", "header", "separator", "twice", "cut off"],
)
def test_what_is_ambiguous_is_refused_with_its_cause(study, data, message):
    with pytest.raises(FormatError, match=message):
        invite(study, data)


def test_the_template_can_be_filled_in_and_uploaded(study):
    manager = study.join("Manager", "manager")
    template = b"".join(
        study.client(manager).get(study.url("table_template", "members", "csv")).streaming_content
    )
    data = template + b"".join(b"p%d@site.test,,,hi\r\n" % n for n in range(79))
    page = study.upload(manager, data)
    assert ("Invited: 80." in page, page.count("/join/")) == (True, 80)
