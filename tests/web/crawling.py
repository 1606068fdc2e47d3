"""Requests for every route in the URL configuration, with every id that could fill it."""

import io
import re
import zipfile
from itertools import product

from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

from reviewer.api.models import Token
from reviewer.audits.models import Audit, Gate, Release, Selection
from reviewer.portal.exports import catalogue
from reviewer.portal.models import Upload
from reviewer.projects.models import Case, Member, Notice
from reviewer.rubrics.models import Criterion, Edition, SharedCriterion
from reviewer.runs.models import Answer, Endpoint, Judge, Operation, Run
from reviewer.studies.calibration.models import CalibrationRound
from reviewer.studies.exercises.models import Reference
from reviewer.studies.families.models import Contrast
from reviewer.studies.lay.models import LayStudy
from reviewer.studies.synthesis.models import Batch
from reviewer.work.models import Assignment, Concern, Slot
from tests.web import permissions

UUID = re.compile(r"[0-9a-f-]{36}")

# Each route's arguments, after the project's slug. A new route must be added here, and so is searched.
SITE = {
    "": (
        "api_docs api_schema health_live health_work operations "
        "archives endpoints start health projects new_project site tour demo_enter account_login "
        "account_logout"
        " account_inactive account_change_password account_reset_password account_set_password"
        " account_reauthenticate session single_sign_on mfa_authenticate mfa_index mfa_activate_totp"
        " mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes"
    ),
    "endpoint": "endpoint try_endpoint",
    "api_path": "api",  # with a cookie and no token; calling.py has each of its routes
    "token": "setup invitation set_password openid_connect_callback",
    "notice": "dismiss_notice",
    "user": "erase_account reset_link reset_second_factor",
    "project": "connect_people appoint_manager",
}
IN_PROJECT = {
    "": (
        "home upload events settings profile guidelines edit_guidelines next history people invite cases"
        " export archive paste editions runs audits progress bulk consensus provenance flagged_criteria"
        " compare generate physicians leaderboard trend judges makers prompt budget"
        " studies switches care take_a_break payroll own_statement own_answers"
        " calibration controls"
        " lay_studies lay_start"
        " families synthetic_batches order_cases"
        " continuations new_script new_continued_run"
        " references first_visit onboarding edit_terms edit_programme"
        " keeping erase_project workbook worksheet verify gates new_gate tokens team_size"
        " shared_criteria new_shared use_standing"
        " inbox shortlist inbox_keeping releases"
    ),
    "one": "guidelines_version",
    "calibrationround": "meeting close_calibration",
    "assignment": (
        "assignment open_work autosave park decline raise_concern draft review check_draft confirm "
        "adjudicate check_adjudication return_draft submitted regrade graded correct rule ruled"
        " match third_review calibrate_grades calibrate_rubric"
        " check_case case_checked"
        " lay_write lay_rate lay_rated lay_align lay_aligned"
        " contrast contrasted"
        " add_time own_answer own_answer_done check_sketch exercise_done"
        " practice assessment practice_rubric onboarding_feedback appraise appraised"
    ),
    "reference": "reference",
    "shared": "edit_shared shared_reach retire_shared",
    "script": "edit_script",
    "continued_run": "continued_run operate_continued_run",
    "member": "statement erase_member person invite_again add_role pause remove_member",
    "slot": "assign",
    "batch": "synthetic_batch",
    "lay_study": "lay_report lay_words",
    "concern": "resolve_concern",
    "case": (
        "family new_variant "
        "new_reference erase_case side_by_side case edit_labels edit_conversation withdraw send_to_experts "
        "waive cancel_round failed_rounds send_to_third"
    ),
    "format": "export_cases",
    "edition": "edition datasheet edition_provenance",
    "edition edition": "compare_editions",
    "edition format": "export_edition",
    "run": (
        "run answers missing_answers draw manifest judge use_current_rubrics register send_suspects"
        " remove_run"
    ),
    "family_run": "family_report ask_contrasts",
    "family_run original": "family_answers",
    "judge": "remove_judge lesson compare_lesson",
    "audit judge": "improve_judge",
    "operation": "operation",
    "answer": "answer pick",
    "gate": "retire_gate",
    "release": "release",
    "gate run": "decision sign_off",
    "audit": (
        "audit audit_details top_up sample sample_csv close_audit compare_audits disputes send_disputes"
        " try_judges judge_graded use_held_out audit_files audit_report bundle paper outside_worksheet"
    ),
    "selection": "selection",
    "api_token": "revoke_token",
    "export": "export_file",
    "upload": "uploaded",
    "table table_format": "table_template",
}


def route_names(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from route_names(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name]


def addresses(project):
    """Yield each route's name with an address."""

    def ids(model, field="id"):
        return list(model.objects.filter(project=project).values_list(field, flat=True))

    someone = Member.objects.filter(project=project, is_operator=False).order_by("email")[0]
    values = {
        **{
            m.__name__.lower(): ids(m)
            for m in (Assignment, Slot, Concern, Case, Run, Answer, Audit, Selection, Operation, Gate)
        },
        "endpoint": list(Endpoint.objects.values_list("id", flat=True)),
        "calibrationround": ids(CalibrationRound),
        "judge": ids(Judge),
        "release": ids(Release),
        "shared": ids(SharedCriterion),
        "batch": ids(Batch),
        "lay_study": ids(LayStudy),
        "family_run": set(ids(Contrast, "answer__run")),
        "original": set(ids(Case, "family")) - {None},
        "reference": ids(Reference),
        "script": list(Case.objects.filter(project=project, is_script=True).values_list("id", flat=True)),
        "continued_run": list(
            Run.objects.filter(project=project).exclude(script=None).values_list("id", flat=True)
        ),
        "token": ["unknown"],
        "api_path": ["runs"],
        "api_token": list(Token.objects.filter(member__project=project).values_list("id", flat=True)[:1]),
        "notice": list(Notice.objects.values_list("id", flat=True)),
        "user": [someone.user_id],
        "member": [someone.id],
        "project": [project.id],
        "one": [1],
        "export": list(catalogue.CARDS),
        "upload": ids(Upload),
        "table": ["cases"],
        "table_format": ["csv"],
        "edition": ids(Edition, "number"),
        "format": ["mentalhealthbench", "healthbench"],
    }
    for table, prefix in ((SITE, []), (IN_PROJECT, [project.slug])):
        for kinds, names in table.items():
            for name, arguments in product(names.split(), product(*(values[kind] for kind in kinds.split()))):
                address = reverse(name, args=[*prefix, *arguments])
                if name != "export_file":  # which needs a format
                    yield name, address
                if name in ("run", "answers", "missing_answers", "audit", "trend"):
                    yield from ((name, f"{address}?judge={judge}") for judge in ids(Judge))
                if name in ("compare", "side_by_side"):
                    yield from (
                        (name, f"{address}?first={a}&second={b}") for a, b in product(values["run"], repeat=2)
                    )
                if name in ("audit_report", "bundle", "paper", "decision", "sample"):
                    yield name, f"{address}?text&report&picked"
                if name == "export_file":
                    formats = catalogue.KINDS[arguments[0]].formats
                    yield from ((name, f"{address}?format={format}") for format in formats)
                    yield name, f"{address}?format=jsonl&holdouts&names"
                if name == "remove_judge":
                    yield from ((name, f"{address}?run={run}") for run in values["run"])
                if name == "compare_audits":
                    yield from ((name, f"{address}?with={other}") for other in values["audit"])
                if name == "new_shared":
                    yield from ((name, f"{address}?from={id}") for id in ids(Criterion))
                if name == "inbox":
                    yield name, f"{address}?show=all"
                if name == "shortlist":
                    yield from ((name, f"{address}?{query}") for query in ("preview", "reply=all"))
                if name == "leaderboard":
                    yield from ((name, f"{address}?chart=leaderboard&as={kind}") for kind in ("svg", "csv"))


def unzipped(body):
    """A bundle or a workbook is a zip file, and so are the Word documents inside a pack for a paper."""
    if not body.startswith(b"PK"):
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        names = [name for name in archive.namelist() if name != "docProps/thumbnail.jpeg"]
        return b"".join(unzipped(archive.read(name)) for name in names)


def text_of(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    return f"{response.headers} {unzipped(body).decode()}"


def everything_sent(client, address):
    """All that one address gives, going past any warning. Whatever it changes is undone."""
    with transaction.atomic():
        response = client.get(address, follow=True)
        text = text_of(response)
        if response.status_code == 405 or "Show me anyway" in text:
            cookies = client.cookies.copy()
            # Closing an audit ends the closer's own grading, and so rightly opens its page.
            text += text_of(client.post(address, follow=not address.endswith("/close/")))
            client.cookies.update(cookies)
        if 'name="download"' in text:
            text += text_of(client.post(address, {"download": ""}))
        transaction.set_rollback(True)
    return text


def open_to(member):
    """The addresses that permissions.py leaves open to a member. Its own test shows that the rest are not."""
    who = {name: set(line.split()) for line, names in permissions.PAGES for name in names.split()}
    others = Assignment.objects.filter(project=member.project).exclude(member=member)
    theirs, roles = {str(id) for id in others.values_list("id", flat=True)}, set(member.roles)
    return [
        (name, address)
        for name, address in addresses(member.project)
        if name == "case"  # also to a round's three experts, which the table cannot say
        or any(set(one.split("+")) <= roles for one in who[name])
        or (permissions.OWNER in who[name] and not theirs & set(address.split("/")))
    ]
