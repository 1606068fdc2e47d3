"""Reading a table that is given as text or bytes."""

import pytest

from benchmark.formats import FormatError, Reading, read


def file_of(table, **reading):
    return read(table if isinstance(table, bytes) else table.encode(), Reading(**reading))


def refusal(table, **reading):
    with pytest.raises(FormatError) as error:
        file_of(table, **reading)
    return error.value
