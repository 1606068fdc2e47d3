from django.urls import path

from reviewer.rubrics.views import bulk, cases, editions, managing, merging, quality, records, writing

in_project = [
    path("work/<uuid:id>/write/", writing.write, name="draft"),
    path("work/<uuid:id>/review/", writing.write, name="review"),
    path("work/<uuid:id>/write/check/", writing.check_draft, name="check_draft"),
    path("work/<uuid:id>/confirm/", writing.confirm, name="confirm"),
    path("work/<uuid:id>/merge/", merging.adjudicate, name="adjudicate"),
    path("work/<uuid:id>/merge/check/", merging.check_adjudication, name="check_adjudication"),
    path("work/<uuid:id>/merge/return/", merging.return_draft, name="return_draft"),
    path("work/<uuid:id>/submitted/", records.submitted, name="submitted"),
    path("cases/", cases.cases, name="cases"),
    path("cases/paste/", managing.paste, name="paste"),
    path("cases/<slug:format>.jsonl", editions.export_cases, name="export_cases"),
    path("cases/<uuid:id>/", cases.case, name="case"),
    path("cases/<uuid:id>/labels/", managing.edit_labels, name="edit_labels"),
    path("cases/<uuid:id>/conversation/", managing.edit_conversation, name="edit_conversation"),
    path("cases/<uuid:id>/withdraw/", managing.withdraw, name="withdraw"),
    path("cases/<uuid:id>/send/", managing.send_to_experts, name="send_to_experts"),
    path("cases/change/", bulk.bulk, name="bulk"),
    path("editions/consensus/", quality.consensus, name="consensus"),
    path("editions/provenance.jsonl", quality.provenance_file, name="provenance"),
    path("editions/<int:number>/", quality.edition, name="edition"),
    path("editions/<int:number>/data-sheet.md", quality.datasheet_file, name="datasheet"),
    path("editions/<int:number>/provenance.jsonl", quality.provenance_file, name="edition_provenance"),
    path("editions/<int:number>/against/<int:other>/", quality.compare_editions, name="compare_editions"),
    path("editions/", editions.editions, name="editions"),
    path("editions/<int:number>/<slug:format>.jsonl", editions.export_cases, name="export_edition"),
]
