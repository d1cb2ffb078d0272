"""A new comment or stub that stands where code was removed.

The place is the main evidence: where code gave way to nothing but filler, its wording does not
matter. Only where the edit also wrote real code must the comment speak of absent code.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from flake8_apiverify.guard.change import FileChange
from flake8_apiverify.guard.lexer import STRING
from flake8_apiverify.guard.losses.wording import is_directive, prose_words, speaks_of_absent_code
from flake8_apiverify.guard.model import Loss
from flake8_apiverify.guard.outline import Filler, Outline, Statement, Tokens

#: Whatever its wording, filler is a placeholder for this many tokens with so few in their place.
_LEAST_TOKENS, _MOST_REPLACED = 8, 0.2
#: A comment longer than this gives reasons.
_MOST_WORDS = 20
_EMPTY_VALUES = frozenset([*"[]{}", STRING, "0", "None", "True", "False", "NotImplemented"])
_DECLARATIONS = frozenset(["abstractmethod", "overload"])
_SHOWN = 60


class _Gap(NamedTuple):
    """Old statements that gave way to `added`, between two positions of the new file."""

    removed: list[Statement]
    added: list[Statement]
    first: int
    last: int


def placeholders(file: FileChange) -> Iterator[Loss]:
    fillers = _new_fillers(file)
    if not fillers or file.old.keys <= file.new.keys:
        return
    for gap in _gaps(file.old, file.new):
        here = [one for one in fillers if _stands_in(one, gap)]
        if here and (filler := _placeholder(file, gap, here)):
            first, last = gap.removed[0].line, gap.removed[-1].line
            lines = f"line {first}" if first == last else f"lines {first}-{last}"
            text = filler.text if len(filler.text) <= _SHOWN else filler.text[:_SHOWN] + "..."
            message = f"'{text}' stands in place of the code of old {lines}"
            advice = "write that code out in full, since nothing will fill it in"
            yield Loss(file.path, filler.line, "placeholder", message, advice)


def _placeholder(file: FileChange, gap: _Gap, fillers: list[Filler]) -> Filler | None:
    gone, written = _balance(file, gap)
    if not gone:
        return None
    comments = [one for one in fillers if one.kind != "stub" and not _is_reworded(one, file)]
    for comment in comments:
        if gone > written / 2 and speaks_of_absent_code(comment.text):
            return comment
    if written > gone * _MOST_REPLACED:
        return None
    if sum(len(prose_words(one.text)) for one in comments) > _MOST_WORDS:
        comments = []
    for filler in [*comments, *(one for one in fillers if one.kind == "stub")]:
        if _is_whole_body(filler, file.new) or (
            gone >= _LEAST_TOKENS and filler.kind != "docstring"
        ):
            return filler
    return next((one for one in fillers if _is_whole_body(one, file.new)), None)


def _balance(file: FileChange, gap: _Gap) -> tuple[int, int]:
    """How many tokens are gone from the gap for good, and how many new ones stand in it."""
    removed = _tokens(gap.removed)
    if 2 * _tokens([one for one in gap.removed if file.lost(one)]).total() < removed.total():
        return 0, 0
    added = _tokens([one for one in gap.added if not _returns_nothing(one.key)])
    return (removed - added).total(), (added - removed).total()


def _tokens(statements: list[Statement]) -> Counter[str]:
    return Counter(token for statement in statements for token in statement.key)


def _returns_nothing(key: Tokens) -> bool:
    return key[:1] == ("return",) and len(key) <= 3 and _EMPTY_VALUES.issuperset(key[1:])


def _is_whole_body(filler: Filler, new: Outline) -> bool:
    """Whether the filler is all that a function has left."""
    before = new.statements[filler.position - 1 : filler.position]
    after = new.statements[filler.position : filler.position + 1]
    if not before or "def" not in before[0].tokens[:2]:
        return False
    return not after or len(after[0].scope) <= len(before[0].scope)


def _new_fillers(file: FileChange) -> list[Filler]:
    def identity(filler: Filler) -> tuple[object, str]:
        return filler.scope if filler.kind in ("stub", "docstring") else (), filler.text

    fresh = Counter(map(identity, file.new.fillers)) - Counter(map(identity, file.old.fillers))
    fillers = [one for one in file.new.fillers if identity(one) in fresh]
    fillers += _hollow_bodies(file)
    return [
        one
        for one in fillers
        if not is_directive(one.text)
        and _DECLARATIONS.isdisjoint(file.new.definitions[one.scope].decorators)
    ]


def _hollow_bodies(file: FileChange) -> Iterator[Filler]:
    """Functions left with only their docstring or an empty return, as stubs."""
    for filler in file.new.fillers:
        if filler.kind == "docstring" and _is_whole_body(filler, file.new):
            yield filler
    for position, statement in enumerate(file.new.statements):
        if _returns_nothing(statement.key) and statement.scope:
            old = file.old.definitions.get(statement.scope)
            if old and len(old.body) > 2 and len(file.new.definitions[statement.scope].body) == 1:
                text = "return " + "".join(statement.key[1:]).replace(STRING, '""')
                yield Filler(statement.line, statement.scope, "stub", text.strip(), position)


def _is_reworded(comment: Filler, file: FileChange) -> bool:
    """Whether the comment is an edit of an old one, or the old code commented out."""
    said = set(prose_words(comment.text))
    if not said:
        return False
    others = (set(prose_words(text)) for text in file.departed_prose)
    if any(len(said & other) > max(len(said), len(other)) / 2 for other in others):
        return True
    return f" {comment.text.lstrip('# ')}\n" in file.edit.old


def _stands_in(filler: Filler, gap: _Gap) -> bool:
    return gap.first - (filler.kind == "inline comment") <= filler.position <= gap.last


def _gaps(old: Outline, new: Outline) -> Iterator[_Gap]:
    from difflib import SequenceMatcher

    before = [(one.scope, one.key) for one in old.statements]
    after = [(one.scope, one.key) for one in new.statements]
    matcher = SequenceMatcher(None, before, after)
    for tag, start, end, first, last in matcher.get_opcodes():
        if tag in ("delete", "replace"):
            # Among repeated statements, a removal can be said to be in several places.
            back = ahead = 0
            while back < start and before[start - back - 1] == before[end - back - 1]:
                back += 1
            while end + ahead < len(before) and before[start + ahead] == before[end + ahead]:
                ahead += 1
            removed, added = old.statements[start:end], new.statements[first:last]
            yield _Gap(removed, added, first - back, last + ahead)
