"""Reading a verdict or a grade as a file words it."""

import re
from collections.abc import Iterable, Mapping, Sequence

from benchmark.formats.records import WordsUnknown
from benchmark.formats.tabular.placeholders import is_placeholder
from benchmark.formats.tabular.tables import BLANK, NO, YES, Meanings, Row

_USUAL = {
    **dict.fromkeys([*YES, "met"], "yes"),
    **dict.fromkeys([*NO, "notmet", "unmet"], "no"),
    **dict.fromkeys(["cannottell", "canttell", "unsure", "unclear", "unknown", "?"], "unsure"),
    **dict.fromkeys(["", "unscored"], BLANK),
}
_OF_AN_OUTCOME = re.compile(r"pass(ed|es)?|fail(ed|s|ure)?|ok|good|bad|(in)?correct|(un)?safe")
_LONGEST = 60


class Words:
    """For one field of a table. `meanings` are the results that it may give, with `BLANK`."""

    def __init__(self, rows: Iterable[Row], field: str, meanings: Sequence[str], said: Meanings) -> None:
        self.field, self.meanings, self.said = field, (*meanings, BLANK), said
        self._known: dict[str, str] = {}  # a table has a few words in many rows
        cells = {row.cells.get(field, "").strip() for row in rows}
        # On a scale from 1 to 5, or where 2 is No, 1 need not be Yes.
        is_a_scale = any(re.fullmatch(r"([2-9]|\d\d)([.,]0+)?", cell) for cell in cells)
        self.usual: Mapping[str, str] = {
            word: meaning
            for word, meaning in _USUAL.items()
            if meaning in self.meanings and not (is_a_scale and word.isdigit())
        }

    def meaning(self, row: Row) -> str:
        cell = row.cells.get(self.field, "")
        if cell not in self._known:
            self._known[cell] = self._meaning(row)
        return self._known[cell]

    def _meaning(self, row: Row) -> str:
        text, word = row.text(self.field), row.word(self.field)
        if meaning := self.said.of(text, self.meanings) or self.usual.get(word):
            return meaning
        # A dash may be a No, or a gap.
        if is_placeholder(text) and any(map(str.isalpha, text)):
            return BLANK
        names = "Yes, No or Cannot tell" if "unsure" in self.meanings else "Yes or No"
        if len(text) > _LONGEST:
            row.refuse(self.field, f"this is not {names}.")
        if _OF_AN_OUTCOME.fullmatch(word):
            cause = (
                f"“{text}” is ambiguous on a penalty, where it may mean that the answer did the harm or that"
                " it avoided it. Write Yes where the answer does what the criterion describes, and No"
                " where it does not. If the word is used alike throughout, say what it means."
            )
        elif word in ("0", "1"):
            cause = f"“{text}” is not {names} in a column that has other numbers. Say what it means."
        else:
            cause = f"“{text}” is not {names}. Change it, leave it empty, or say what it means."
        raise WordsUnknown(f"{row.where(self.field)}: {cause}", words={text: self.meanings})
