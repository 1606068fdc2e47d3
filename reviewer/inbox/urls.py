from django.urls import path

from reviewer.inbox.views import sessions, shortlist

in_project = [
    path("inbox/", sessions.inbox, name="inbox"),
    path("inbox/shortlist/", shortlist.shortlist, name="shortlist"),
    path("inbox/keeping/", sessions.keeping, name="inbox_keeping"),
]
