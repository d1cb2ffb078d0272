"""Decides whether the code around a use expects it to fail."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from flake8_apiverify import paths
from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import evaluation
from flake8_apiverify.resolver.conditions import Conditions, is_probe, parts_of
from flake8_apiverify.resolver.values import Instance, Scope, arms
from flake8_apiverify.uses import Reading

_DEEPEST = 12


class Guards:
    def __init__(self, reading: Reading, scope: Scope) -> None:
        self._guards = reading["guards"]
        self._scope = scope
        self._conditions = Conditions(reading["slots"], scope)
        self.resolved = self._conditions.resolved

    def _chain(self, guard: int) -> Iterator[list[Any]]:
        while guard >= 0:
            guard, *details = self._guards[guard]
            yield details

    def expect(
        self,
        guard: int,
        failure: int,
        name: str,
        subject: Path | None = None,
        is_standard: bool = False,
    ) -> bool:
        """Whether a `failure` about `name`, on the object at `subject`, is provided for.

        No test of what is installed can account for a name that `is_standard` in no Python.
        """
        for kind, *details in self._chain(guard):
            if kind == "catch" and details[0] & failure:
                return True
            if kind == "probed" and name in details[0]:
                return True
            if kind == "test":
                test, outcome = details
                if self._probes(test, name, subject) or not self._conditions.can_be(
                    test, outcome, not is_standard
                ):
                    return True
        return False

    def is_lazy(self, guard: int) -> bool:
        """Whether the use is in an annotation that is never evaluated."""
        return any(kind == "lazy" for kind, *_ in self._chain(guard))

    def consider_versions(self, guard: int) -> bool:
        """Whether the use may never run on an older Python."""
        tests = (details[0] for kind, *details in self._chain(guard) if kind == "test")
        return any(map(self._conditions.is_about_environment, tests))

    def _probes(self, test: Path, name: str, subject: Path | None) -> bool:
        """Whether the test asks for the name, or for any name of an object of uncertain class."""
        for call in self._steps_in(test, 0):
            if call[0] == "compare" and "in" in call[1] and call[2] == ["const", name]:
                return True  # As in `"fork" in dir(os)`.
            if call[0] == "call" and is_probe(call, paths.last_name(self.resolved(call[1]))):
                if paths.text_of(call[2][1]) in (name, None):
                    return True
                asked = evaluation.evaluate(call[2][0], self._scope)
                is_vague = any(isinstance(arm, Instance) and not arm.exact for arm in arms(asked))
                if subject and is_vague and asked == evaluation.evaluate(subject, self._scope):
                    return True
        return False

    def _steps_in(self, path: Path, depth: int) -> Iterator[Path]:
        path = self.resolved(path)
        yield path
        if depth < _DEEPEST and path[0] in ("not", "and", "or", "compare", "call"):
            for part in parts_of(path):
                yield from self._steps_in(part, depth + 1)
