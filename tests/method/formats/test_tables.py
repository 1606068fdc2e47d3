import codecs
import csv
import io

import pytest

from benchmark.formats.tabular.tables import write_csv


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=A1*2", "+44 20", "- names a helpline", "@home", "\t=A1", "'=A1"])
def test_text_that_begins_like_a_formula_is_marked_as_text(text):
    assert rows_of(write_csv(["criterion"], [[text]])) == [["criterion"], ["'" + text]]


def test_numbers_and_ordinary_text_are_left_alone():
    assert write_csv(["a", "b", "c", "d"], [[-4, "x=1", "'tis", None]]) == b"a,b,c,d\r\n-4,x=1,'tis,\r\n"


def test_other_scripts_get_a_byte_order_mark_and_come_back_unchanged():
    row = ["قلق", 'müde, "sehr"\nmüde']
    data = write_csv(["a", "b"], [row])
    assert data.startswith(codecs.BOM_UTF8)
    assert rows_of(data) == [["a", "b"], row]
