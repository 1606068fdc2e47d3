"""Using the inbox, for its tests."""

import html
import re

from benchmark import formats
from reviewer.inbox import actions, promotion
from reviewer.inbox.models import Session
from reviewer.portal.uploads import loader
from tests import files


def chat(id, *texts, **columns):
    """The user's and the chatbot's, by turns."""
    said = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return {"session_id": id, "messages": said, **columns}


def load(study, *records):
    """Records, or a whole file."""
    data = records[0] if isinstance(records[0], bytes) else files.jsonl(*records)
    return loader.load(file=formats.read(data, formats.Reading(kind="logs")), by=study.operator).summary


def session(id):
    return Session.objects.get(source_id=id)


def change(by, *ids, **changes):
    change = actions.Change(**{"is_shortlisted": True, **changes})
    actions.prepare(changes={session(id).id: change for id in ids}, by=by)


def promote(by, *ids, run="logged", **changes):
    change(by, *ids, replaces_all=True, **changes)
    return promotion.promote(sessions={session(id).id: session(id).state for id in ids}, run=run, by=by)


def hidden(page, name):
    return [html.unescape(value) for value in re.findall(rf'name="{name}" value="([^"]*)"', page)]


def press(study, member, do, page=None, **fields):
    """A button of the shortlist, as `page` showed it. Returns the page that follows."""
    shown = hidden(page or study.page(member, "shortlist"), "shown")
    return study.post(member, "shortlist", **{"shown": shown, "do": do, "run": "logged", **fields}).text
