"""Joins cells or blocks into one text, so that each sees the names bound by those before it."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flake8_apiverify.documents import magics
from flake8_apiverify.documents.document import Document, Install, Place

_BINDING = re.compile(r"^\s*([^\W\d][\w, ]*?)\s*(?::[^=]+)?=(?!=)|\b(?:as|def|class|for)\s+(\w+)")


class Piece(NamedTuple):
    #: How a notice names it, such as "cell 3".
    label: str
    lines: Sequence[str]
    places: Sequence[Place]


def join(pieces: Iterable[Piece]) -> Document:
    code: list[str] = []
    places: list[Place] = []
    installs: list[Install] = []
    left_out = []
    for piece in pieces:
        if not piece.lines:
            continue
        lines = magics.translate(piece.lines)
        for number, line in enumerate(lines, len(code) + 1):
            installs += [Install(requirement, number) for requirement in line.installs]
        if problem := _problem("".join(f"{line.code}\n" for line in lines)):
            left_out.append((piece.label, problem))
            lines = [_stand_in(line) for line in lines]
        for line, place in zip(lines, piece.places, strict=True):
            code.append(line.code)
            places.append(place._replace(shift=place.shift + line.shift, genuine=line.genuine))
    return Document("".join(f"{line}\n" for line in code), places, installs, left_out)


def _problem(source: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError):
        return "it is not valid Python"
    except (RecursionError, MemoryError):
        return "it is nested too deeply"
    return ""


def _stand_in(line: magics.Line) -> magics.Line:
    """Whatever a line that we cannot parse seems to bind must not keep its earlier meaning."""
    bound = " ".join(map(" ".join, _BINDING.findall(line.code[:200])))
    return magics.stand_in("", bound.replace(",", " ").split())
