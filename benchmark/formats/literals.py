"""A list or an object in one cell, as JSON or as Python prints it."""

import ast
import io
import json
import re
import tokenize
import warnings
from typing import Any


def looks_like_one(text: str) -> bool:
    return bool(re.fullmatch(r"(?s)\[\s*[{\"'].*\]|\{\s*[\"'].*\}", text))


def parse(text: str) -> Any:
    """Raises `ValueError`. Nothing in the text is run."""
    try:
        try:
            return json.loads(text)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # Python's, about odd escapes
                tree = _WithoutArrays().visit(ast.parse(_with_commas(text), mode="eval"))
            return json.loads(json.dumps(ast.literal_eval(tree)))
    except (SyntaxError, TypeError, RecursionError, MemoryError, tokenize.TokenError) as error:
        raise ValueError("This is neither JSON nor a Python value.") from error


def _with_commas(text: str) -> str:
    """NumPy, and so pandas, prints a list without them. Python would join two such texts into one."""
    words, has_ended = [], False
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if not token.string.strip():
            continue
        is_whole = token.type in (tokenize.STRING, tokenize.NUMBER) or token.string in ("True", "False")
        if has_ended and (is_whole or token.string in ("{", "-")):
            words.append(",")
        words.append(token.string)
        has_ended = is_whole or token.string == "}"
    return " ".join(words)


class _WithoutArrays(ast.NodeTransformer):
    """`array([…], dtype=object)` is its list."""

    def visit_Call(self, node: ast.Call) -> Any:
        is_array = isinstance(node.func, ast.Name) and node.func.id == "array" and len(node.args) == 1
        return self.visit(node.args[0]) if is_array else node
