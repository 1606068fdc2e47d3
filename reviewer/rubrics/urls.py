from django.urls import path

from reviewer.rubrics.views import (
    adjudication,
    bulk,
    case_changes,
    cases,
    drafts,
    editions,
    offline,
    quality,
    records,
)

in_project = [
    path("work/<uuid:id>/write/", drafts.write, name="draft"),
    path("work/<uuid:id>/review/", drafts.write, name="review"),
    path("work/<uuid:id>/write/check/", drafts.check_draft, name="check_draft"),
    path("workbook/", offline.workbook, name="workbook"),
    path("work/<uuid:id>/confirm/", drafts.confirm, name="confirm"),
    path("work/<uuid:id>/merge/", adjudication.adjudicate, name="adjudicate"),
    path("work/<uuid:id>/merge/check/", adjudication.check_adjudication, name="check_adjudication"),
    path("work/<uuid:id>/merge/return/", adjudication.return_draft, name="return_draft"),
    path("work/<uuid:id>/submitted/", records.submitted, name="submitted"),
    path("cases/", cases.cases, name="cases"),
    path("cases/paste/", case_changes.paste, name="paste"),
    path("cases/<uuid:id>/", cases.case, name="case"),
    path("cases/<uuid:id>/labels/", case_changes.edit_labels, name="edit_labels"),
    path("cases/<uuid:id>/conversation/", case_changes.edit_conversation, name="edit_conversation"),
    path("cases/<uuid:id>/withdraw/", case_changes.withdraw, name="withdraw"),
    path("cases/<uuid:id>/send/", case_changes.send_to_experts, name="send_to_experts"),
    path("cases/change/", bulk.bulk, name="bulk"),
    path("editions/consensus/", quality.consensus, name="consensus"),
    path("editions/<int:number>/", quality.edition, name="edition"),
    path("editions/<int:number>/data-sheet.md", quality.datasheet_file, name="datasheet"),
    path("editions/<int:number>/against/<int:other>/", quality.compare_editions, name="compare_editions"),
    path("editions/", editions.editions, name="editions"),
]
