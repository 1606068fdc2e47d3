"""A server's error may quote the request that it refused, as validation errors usually do.

Errors are read by people who must stay blind to what was sent, and are kept after a case is erased.
"""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchmark.providers.calls import Request

QUOTATION = 20  # characters in a row that an error and a message do not share by chance
SHORTEST_MESSAGE = 8  # a shorter one, such as "No", would be found in the error's own words


def without_quotation(error: str, request: "Request") -> str:
    """Everything from the first quoted words to the last goes, since escapes break a quotation up."""
    turns = [*request.messages, *(request.session.turns if request.session else ())]
    # As it would stand in an error's message, and in a JSON body that is shown whole.
    forms = {" ".join(form.split()) for _role, text in turns for form in (text, json.dumps(text)[1:-1])}
    quoted = [
        (start, start + length)
        for form in forms
        if (length := min(len(form), QUOTATION)) >= SHORTEST_MESSAGE
        for start in range(len(error) - length + 1)
        if error[start : start + length] in form
    ]
    if not quoted:
        return error
    first, last = min(start for start, _end in quoted), max(end for _start, end in quoted)
    return f"{error[:first]}[text of the request]{error[last:]}"
