"""Commands, run in this process."""

import contextlib
import io
import json

from django.core.management import call_command


def run(*arguments):
    """Return standard output and standard error."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stderr(err):
        call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def report(project, *arguments):
    return json.loads(run("report", project, *arguments, "--json")[0])
