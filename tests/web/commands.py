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


def exits(*arguments):
    """For a command that may exit with a code: return that, standard output and standard error."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stderr(err):
        try:
            call_command(*map(str, arguments), stdout=out, stderr=err)
        except SystemExit as exit:
            code = exit.code
    return code, out.getvalue(), err.getvalue()


def report(project, *arguments):
    return json.loads(run("report", project, *arguments, "--json")[0])
