"""Decides whether the code around a use expects it to fail."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from flake8_apiverify import paths
from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import evaluation, members, modules
from flake8_apiverify.resolver.values import ClassObject, Found, Function, Instance, Scope, arms
from flake8_apiverify.resolver.world import Module
from flake8_apiverify.sources.finder import STDLIB
from flake8_apiverify.uses import Reading

#: Names whose value depends on the interpreter, the platform or what is installed.
_ENVIRONMENT = frozenset(
    {"version_info", "hexversion", "__version__", "__version_info__", "VERSION", "TYPE_CHECKING"}
    | {"find_spec", "importorskip", "get_distribution", "MYPY", "getwindowsversion"}
)
_ENVIRONMENT_OF = {
    "sys": {"platform", "version", "implementation", "frozen", "modules", "maxsize"},
    "os": {"name", "uname"},
    "importlib.metadata": {"version"},
}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_DEEPEST = 12
_UNDECIDED = object()


class Guards:
    def __init__(self, reading: Reading, scope: Scope) -> None:
        self._guards = reading["guards"]
        self._slots = reading["slots"]
        self._scope = scope

    def _chain(self, guard: int) -> Iterator[list[Any]]:
        while guard >= 0:
            guard, *details = self._guards[guard]
            yield details

    def expect(self, guard: int, failure: int, name: str, subject: Path | None = None) -> bool:
        """Whether a `failure` about `name`, on the object at `subject`, is provided for."""
        for kind, *details in self._chain(guard):
            if kind == "catch" and details[0] & failure:
                return True
            if kind == "probed" and name in details[0]:
                return True
            if kind == "test":
                test, outcome = details
                if self._probes(test, name, subject, outcome):
                    return True
                # A branch that surely runs in this environment has no excuse.
                if (
                    self._about_environment(test, self._scope, set())
                    and self._value(test, self._scope, 0) is not outcome
                ):
                    return True
        return False

    def is_lazy(self, guard: int) -> bool:
        """Whether the use is in an annotation that is never evaluated."""
        return any(kind == "lazy" for kind, *_ in self._chain(guard))

    def consider_versions(self, guard: int) -> bool:
        """Whether the use may never run on an older Python."""
        return any(
            kind == "test" and self._about_environment(details[0], self._scope, set())
            for kind, *details in self._chain(guard)
        )

    def _resolved(self, path: Path) -> Path:
        """Look through slots and variables that have one binding."""
        for _ in range(len(self._slots) + 1):
            if path[0] == "slot":
                path = self._slots[path[1]]
            elif path[0] == "variable":
                path = path[2]
            elif path[0] in ("tested", "changed") or (path[0] == "union" and len(path) == 2):
                path = path[1]
            else:
                break
        return path

    def _probes(self, test: Path, name: str, subject: Path | None, outcome: bool) -> bool:
        """Whether the test asks for the name, or for any name of an object of uncertain class."""
        for call in self._calls_in(test, 0):
            if _is_probe(call, self._callee(call)):
                if paths.text_of(call[2][1]) in (name, None):
                    return True
                asked = evaluation.evaluate(call[2][0], self._scope)
                is_instance = any(
                    isinstance(arm, Instance) and not arm.exact for arm in arms(asked)
                )
                if subject and is_instance and self._same(call[2][0], subject):
                    return True
        return False

    def _callee(self, call: Path) -> str:
        return paths.last_name(self._resolved(call[1]))

    def _same(self, one: Path, other: Path) -> bool:
        one, other = self._resolved(one), self._resolved(other)
        if one[0] == other[0] == "attr":
            return bool(one[2] == other[2] and self._same(one[1], other[1]))
        return one is other or evaluation.evaluate(one, self._scope) == evaluation.evaluate(
            other, self._scope
        )

    def _calls_in(self, path: Path, depth: int) -> Iterator[Path]:
        path = self._resolved(path)
        if path[0] == "call":
            yield path
        if depth < _DEEPEST and path[0] in ("not", "and", "or", "compare", "call"):
            for part in _parts(path):
                yield from self._calls_in(part, depth + 1)

    def _about_environment(self, path: Path, scope: Scope, seen: set[int]) -> bool:
        if id(path) in seen or len(seen) > 400:
            return False
        seen.add(id(path))
        if path[0] == "slot":
            return self._about_environment(self._slots[path[1]], scope, seen)
        if path[0] in ("variable", "global", "attr") and paths.last_name(path) in _ENVIRONMENT:
            return True
        if path[0] == "call" and _is_probe(path, self._callee(path)):
            asked = evaluation.evaluate(path[2][0], scope)
            if any(isinstance(arm, (Module, ClassObject)) for arm in arms(asked)):
                return True
        if path[0] == "attr" and _is_environment_attribute(path, scope):
            return True
        definitions, home = self._definitions(path, scope)
        if _is_flag(definitions):
            return True
        inner = [(part, home) for part in definitions] + [(part, scope) for part in _parts(path)]
        return any(self._about_environment(part, where, seen) for part, where in inner)

    def _definitions(self, path: Path, scope: Scope) -> tuple[list[Path], Scope]:
        """What a module-level name is bound to, or what a called function returns."""
        if path[0] in ("variable", "global"):
            unit, name = scope.unit, path[1]
            return unit.surface["names"].get(name) or modules.starred_paths(unit, name), Scope(unit)
        if path[0] == "attr" and isinstance(owner := evaluation.evaluate(path[1], scope), Module):
            if owner.origin != STDLIB and owner.files:
                return self._definitions(["global", path[2]], Scope(owner.unit(owner.files[-1])))
        if path[0] == "call" and isinstance(
            callee := evaluation.evaluate(path[1], scope), Function
        ):
            return [callee.code.facts.get("result", paths.UNKNOWN)], Scope(callee.code.unit)
        return [], scope

    def _value(self, path: Path, scope: Scope, depth: int) -> object:
        """The test's value in this environment, where that is plain to see."""
        path = self._resolved(path) if scope is self._scope else path
        if depth > _DEEPEST:
            return _UNDECIDED
        python = scope.world.project.python

        def value(part: Path) -> Any:
            return self._value(part, scope, depth + 1)

        match path:
            case ["const", constant]:
                return constant
            case ["display", "tuple", items, _]:
                found = tuple(map(value, items))
                return _UNDECIDED if _UNDECIDED in found else found
            case ["not", operand]:
                return _UNDECIDED if (inner := value(operand)) is _UNDECIDED else not inner
            case ["and" | "or" as word, left, right]:
                sides, deciding = (value(left), value(right)), word == "or"
                return (
                    deciding
                    if deciding in sides
                    else _UNDECIDED
                    if _UNDECIDED in sides
                    else not deciding
                )
            case ["compare", name, left, right] if name in _COMPARISONS:
                first, second = value(left), value(right)
                is_plain = type(first) is type(second) and first is not _UNDECIDED
                if is_plain and (
                    type(first) is not tuple
                    or all(type(n) is int for n in (*first, *second))
                    and len(second) <= 2
                ):
                    return _COMPARISONS[name](first, second)
            case ["attr", owner, name] if isinstance(
                module := evaluation.evaluate(owner, scope), Module
            ):
                known = {
                    "sys.version_info": (*python, 0),
                    "sys.platform": sys.platform,
                    "os.name": os.name,
                }
                return {**known, "typing.TYPE_CHECKING": False}.get(
                    f"{module.name}.{name}", _UNDECIDED
                )
            case ["call", _, [owner, ["const", str(name)]], _] if self._callee(path) == "hasattr":
                answer = members.member(evaluation.evaluate(owner, scope), name)
                # A stub lists the names of every platform, so only source can vouch for this one.
                if isinstance(answer, Found) and answer.unit and not answer.unit.is_stub:
                    return True
        return _UNDECIDED


def _is_probe(call: Path, callee: str) -> bool:
    return (callee, len(call[2])) in (("hasattr", 2), ("getattr", 3))


def _is_environment_attribute(path: Path, scope: Scope) -> bool:
    owner = evaluation.evaluate(path[1], scope)
    if isinstance(owner, Module) and owner.origin == STDLIB:
        return owner.name == "platform" or path[2] in _ENVIRONMENT_OF.get(owner.name, ())
    return False


def _is_flag(definitions: list[Path]) -> bool:
    """`HAS_X = True` in one branch and `False` in another, or an import with `None` to fall back on."""
    values = [path[1] if path[0] == "declared" else path for path in definitions]
    is_imported = any(v[0] == "import" or (v[0] == "attr" and v[1][0] == "import") for v in values)
    flags = [v[1] for v in values if v[0] == "const" and v[1] in (None, True, False)]
    return (is_imported and bool(flags)) or (True in flags and False in flags)


def _parts(path: Path) -> list[Path]:
    if path[0] == "call":
        return [path[1], *path[2]]
    if path[0] == "display":
        return list(path[2])
    if path[0] in ("const", "function", "import", "narrow", "type", "param"):
        return []
    return [
        part
        for part in path[1 : 2 if path[0] == "tested" else None]
        if type(part) is list and part and type(part[0]) is str
    ]
