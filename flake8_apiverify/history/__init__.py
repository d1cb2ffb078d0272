"""When names came and went, in the standard library and in other libraries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from flake8_apiverify.cache import Cache
from flake8_apiverify.findings import Hop, Repair
from flake8_apiverify.sources import typeshed


class Change(NamedTuple):
    #: "removed" or "added".
    kind: str
    version: str
    hop: Hop
    #: What to do instead, as in "use 'pandas.concat'".
    advice: str = ""
    repair: Repair | None = None
    #: It is known to fail, even where a namespace is open or a shim still has the name.
    is_certain: bool = False


class History:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def explain(self, package: str, version: str, symbols: Sequence[str]) -> Change | None:
        """Why that version lacks the first of these symbols that any version has."""
        span = typeshed.lifetime(symbols[0]) if package == "python" and "." not in symbols[0] else None
        if span is None or typeshed.has(symbols[0], python := _numbers(version)):
            return None
        hop = Hop("history", "typeshed lists the Python versions that have each module")
        if python < span[0]:
            return Change("added", "{}.{}".format(*span[0]), hop)
        return Change("removed", f"3.{span[1][1] + 1}", hop)

    def added_after(self, target: tuple[int, int], symbols: Sequence[str]) -> Change | None:
        """When the standard library gained a symbol that it lacks in Python `target`."""
        change = self.explain("python", "{}.{}".format(*target), symbols)
        return change if change and change.kind == "added" else None


def _numbers(version: str) -> tuple[int, int]:
    major, minor = version.split(".")[:2]
    return int(major), int(minor)
