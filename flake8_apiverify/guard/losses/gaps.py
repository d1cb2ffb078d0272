"""The places where an edit removed statements, and what it put there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from flake8_apiverify.guard.lexer import STRING
from flake8_apiverify.guard.outline import Filler, Outline, Statement, words

_EMPTY_VALUES = frozenset([*"[]{}", STRING, "0", "None", "True", "False", "NotImplemented"])


class Gap:
    """Old statements that gave way to `added`, between two positions of the new file."""

    def __init__(
        self, removed: list[Statement], added: list[Statement], first: int, last: int
    ) -> None:
        self.removed, self._first, self._last = removed, first, last
        self.added = [one for one in added if not returns_nothing(one)]
        #: How many tokens are no longer here, and how many are new here.
        self.gone = (tokens(removed) - tokens(self.added)).total()
        self.written = (tokens(self.added) - tokens(removed)).total()

    def holds(self, filler: Filler, slack: int = 0) -> bool:
        first = self._first - (filler.kind == "inline comment")
        return first - slack <= filler.position <= self._last + slack

    @property
    def is_rewrite(self) -> bool:
        """Whether the new statements are made of the old ones' names and literals, in part."""
        added = set(words(self.added)) - {"self"}
        shared = added & set(words(self.removed))
        # One name in common is chance, unless the edit is that small.
        return len(shared) > max(len(added) / 4, len(self.removed) > 2)


def gaps(old: Outline, new: Outline) -> Iterator[Gap]:
    from difflib import SequenceMatcher

    before = [(one.scope, one.key) for one in old.statements]
    after = [(one.scope, one.key) for one in new.statements]
    for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        if tag in ("delete", "replace"):
            # Among repeated statements, a removal can be said to be in several places.
            back = ahead = 0
            while back < start and before[start - back - 1] == before[end - back - 1]:
                back += 1
            while end + ahead < len(before) and before[start + ahead] == before[end + ahead]:
                ahead += 1
            removed, added = old.statements[start:end], new.statements[first:last]
            yield Gap(removed, added, first - back, last + ahead)


def tokens(statements: list[Statement]) -> Counter[str]:
    return Counter(token for statement in statements for token in statement.key)


def returns_nothing(statement: Statement) -> bool:
    key = statement.key
    return key[:1] == ("return",) and len(key) <= 3 and _EMPTY_VALUES.issuperset(key[1:])
