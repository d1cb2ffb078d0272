"""Reads the fenced Python blocks of a Markdown file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from flake8_apiverify.documents.document import Document, Place
from flake8_apiverify.documents.pieces import Piece, join

#: What may stand before a fence: indentation, quotation marks and the marker of a list item.
_OPENING = re.compile(r"((?:[ \t>]|[-*+] |\d{1,9}[.)] )*)(`{3,}(?=[^`]*$)|~{3,})(.*)")
#: Also as Pandoc, Quarto and MyST spell it: `{.python}`, `{python}`, `{code-cell} ipython3`.
_PYTHON = re.compile(
    r"\s*(?:\{code(?:-cell|-block)?\}\s*|\{\s*\.?)?(?:i?python3?|py3?|pycon)\b(?!-)"
)
_PROMPT = re.compile(r"\s*(>>>|\.\.\.)(?: |$)")


def from_markdown(text: str) -> Document:
    return join(_pieces(text))


def _pieces(text: str) -> Iterator[Piece]:
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        if opening := _OPENING.match(line):
            before, fence, info = opening.groups()
            places = list(_block(lines, before, fence))
            if _PYTHON.match(info.lower()):
                yield _piece(f"the block at line {number}", places)


def _block(lines: Iterator[tuple[int, str]], before: str, fence: str) -> Iterator[Place]:
    """The lines up to the closing fence, or to the end of the quotation that holds the block."""
    quotes = before.count(">")
    indent = len(before.rpartition(">")[2])
    margin = re.compile(rf"(?:[ \t]*>){{{quotes}}}[ \t]{{0,{indent}}}")
    for number, line in lines:
        if not (match := margin.match(line)):
            return
        content = line[match.end() :]
        closing = content.strip().startswith(fence) and not content.strip().strip(fence[0])
        if closing and not content.startswith("    "):
            return
        yield Place(None, number, match.end(), line)


def _piece(label: str, places: list[Place]) -> Piece:
    first = next(filter(None, (_code(place).strip() for place in places)), "")
    if first.startswith(">>>"):
        places = _typed_in(places)
    return Piece(label, [_code(place) for place in places], places)


def _typed_in(session: list[Place]) -> list[Place]:
    """The statements of an interactive session, less those that it shows to fail."""
    statements: list[list[Place]] = []
    typing = False
    for place in session:
        prompt = _PROMPT.match(_code(place))
        if prompt and (prompt[1] == ">>>" or typing):
            if prompt[1] == ">>>":
                statements.append([])
            statements[-1].append(place._replace(shift=place.shift + prompt.end()))
            typing = True
            continue
        if typing and _code(place).lstrip().startswith("Traceback ("):
            statements.pop()
        typing = False
    return [place for statement in statements for place in statement]


def _code(place: Place) -> str:
    return place.shown[place.shift :]
