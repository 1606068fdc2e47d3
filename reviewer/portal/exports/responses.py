"""An export as an HTTP response, for the pages and the API."""

import tempfile
from itertools import chain

from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from reviewer.portal.exports import actions, files
from reviewer.portal.exports.plans import DocumentPlan, TablePlan, Wanted
from reviewer.projects.models import Member

MAX_IN_MEMORY = 64 * 1024 * 1024  # a larger document waits on disk


def file_response(wanted: Wanted, plan: TablePlan | DocumentPlan, member: Member) -> HttpResponseBase:
    """This records the export, so warn the member first if it would bar them from blind work."""
    name = files.file_name(wanted, plan, member.project)
    if isinstance(plan, TablePlan):
        pieces = actions.stream(wanted=wanted, plan=plan, by=member)
        first = next(pieces)  # so that a refusal is an error, and not a broken file
        return StreamingHttpResponse(
            chain([first], pieces),
            content_type=files.CONTENT_TYPES[files.extension(wanted.format)],
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )
    file = tempfile.SpooledTemporaryFile(MAX_IN_MEMORY)  # noqa: SIM115  the response closes it
    try:
        actions.write(wanted=wanted, plan=plan, file=file, by=member)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)
