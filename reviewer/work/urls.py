from django.urls import path

from reviewer.work.views import inviting, managing, own, people

in_project = [
    path("next/", own.next_work, name="next"),
    path("history/", own.history, name="history"),
    path("work/<uuid:id>/", own.assignment, name="assignment"),
    path("work/<uuid:id>/open/", own.open_work, name="open_work"),
    path("work/<uuid:id>/autosave/", own.autosave, name="autosave"),
    path("work/<uuid:id>/park/", own.park, name="park"),
    path("work/<uuid:id>/decline/", own.decline, name="decline"),
    path("work/<uuid:id>/concern/", own.raise_concern, name="raise_concern"),
    path("slots/<uuid:id>/assign/", managing.assign, name="assign"),
    path("cases/<uuid:id>/waive/", managing.waive, name="waive"),
    path("concerns/<uuid:id>/resolve/", managing.resolve_concern, name="resolve_concern"),
    path("people/", people.people, name="people"),
    path("people/invite/", inviting.invite, name="invite"),
    path("people/<uuid:id>/", people.person, name="person"),
    path("people/<uuid:id>/invite/", inviting.invite_again, name="invite_again"),
    path("people/<uuid:id>/pause/", people.pause, name="pause"),
    path("people/<uuid:id>/remove/", people.remove, name="remove_member"),
]
