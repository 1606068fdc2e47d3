"""The words with which a message asks for something that a person can say about a file.

A message is the same in the browser, the API and a command, so it names no option. A command knows by these
words which of its options to add, and the browser that the file is worth showing.
"""

from collections.abc import Iterable
from enum import StrEnum


class Advice(StrEnum):
    COLUMN = "say which column"
    COLUMN_FOR_EACH = "a column for each"
    HEADER_ROW = "which row is the header"
    SHEET = "choose a sheet"
    ENCODING = "choose its encoding"
    MEANING = "say what it means"
    ONE_VALUE = "choose which to load"
    ALL_VALUES = "say that they belong together"
    POINTS = "give them all the same points"
    REMOVED_ROWS = "choose to leave them out"
    LAST_TURN = "take the last turn as the answer"
    AS_CASES = "load it as cases"
    AS_RESULTS = "load it as results"
    AS_LOGS = "load it as a chatbot's logs"


def advice_in(messages: Iterable[str]) -> list[Advice]:
    text = " ".join(messages).lower()
    return [advice for advice in Advice if advice in text]
