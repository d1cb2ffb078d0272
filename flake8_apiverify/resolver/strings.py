"""Judges names in strings, where a known function resolves them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from flake8_apiverify import paths
from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import imports, modules
from flake8_apiverify.resolver.imported import judge_import
from flake8_apiverify.resolver.values import (
    UNKNOWN,
    Absent,
    Found,
    Function,
    Instance,
    Unknown,
    Value,
)
from flake8_apiverify.resolver.verdicts import Private, Verdict
from flake8_apiverify.resolver.world import Module
from flake8_apiverify.uses import Use

if TYPE_CHECKING:
    from flake8_apiverify.resolver.judge import Judge

_PATCH, _GET, _IMPORT = "patch", "get", "import"
_FUNCTIONS = {
    "builtins.getattr": _GET,
    "importlib.import_module": _IMPORT,
    "unittest.mock._patcher": _PATCH,
    "unittest.mock._patcher.object": _PATCH,
    "_pytest.monkeypatch.MonkeyPatch.setattr": _PATCH,
    "_pytest.monkeypatch.MonkeyPatch.delattr": _PATCH,
}
#: pytest hands these fixtures to any parameter of that name.
_FIXTURES = frozenset(
    {"monkeypatch.setattr", "monkeypatch.delattr", "mocker.patch", "mocker.patch.object"}
)


def judge(file: Judge, use: Use, call: Path) -> Iterator[Verdict]:
    _, function, given, named = call
    action = _action(file.value(function), use.detail)
    if (
        not action
        or any(path[0] == "star" for path in given)
        or not _must_exist(action, given, named)
    ):
        return
    dotted = paths.text_of(given[0])
    name = paths.text_of(given[1]) if len(given) > 1 else None
    if action == _IMPORT:
        if dotted and _is_dotted(dotted):
            yield from judge_import(file, use, dotted, 0)
    elif dotted and action == _PATCH:
        if "." in dotted and _is_dotted(dotted):
            yield _patched(_target(file, use, dotted.split(".")), file)
    elif name and name.isidentifier():
        verdict = file.name(use, file.value(given[0]), name, given[0])
        yield _patched(verdict, file) if action == _PATCH else verdict


def _action(callee: Value, spelling: str) -> str:
    if isinstance(callee, Function):
        return _FUNCTIONS.get(callee.code.dotted, "")
    if isinstance(callee, Instance):
        return _FUNCTIONS.get(callee.cls.dotted, "")
    return _PATCH if isinstance(callee, Unknown) and spelling in _FIXTURES else ""


def _must_exist(action: str, given: list[Path], named: list[list[object]]) -> bool:
    if action != _PATCH:
        return len(given) == (2 if action == _GET else 1) and not named
    harmless = (["create", ["const", False]], ["raising", ["const", True]])
    options = (pair for pair in named if pair[0] in (None, "create", "raising"))
    # One more positional argument would be `raising`.
    most = 2 if paths.text_of(given[0]) else 3
    return len(given) <= most and all(pair in harmless for pair in options)


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _target(file: Judge, use: Use, names: list[str]) -> Verdict:
    top = imports.follow(file.unit, names[0], 0)
    if not isinstance(top, Module):
        return Verdict(use, names[0], None, top if isinstance(top, Unknown) else UNKNOWN)
    return descend(file, Verdict(use, names[0], None, Found(top)), names[1:])


def descend(file: Judge, verdict: Verdict, names: list[str]) -> Verdict:
    """Follow names from a verdict on their module, as far as they are found."""
    use = verdict.use
    for name in names:
        found = verdict.answer.found if isinstance(verdict.answer, Private) else verdict.answer
        if not isinstance(found, Found) or verdict.change:
            break
        use = use._replace(offset=use.offset + len(verdict.name) + 1)
        owner = verdict.owner
        # Patching imports the longest module that it can, even one that a function hides.
        hidden = isinstance(owner, Module) and owner.child(verdict.name)
        verdict = file.name(use, hidden if isinstance(hidden, Module) else found.value, name)
        if hidden and isinstance(verdict.answer, Absent):
            verdict = file.name(use, found.value, name)
    return verdict


def _patched(verdict: Verdict, file: Judge) -> Verdict:
    """Tests patch private names on purpose, and `patch` adds a built-in to any module."""
    if isinstance(verdict.answer, Private):
        return verdict._replace(answer=verdict.answer.found)
    is_missing = isinstance(verdict.answer, Absent) and isinstance(verdict.owner, Module)
    if is_missing and modules.standard(file.world, "builtins", verdict.name) != UNKNOWN:
        return Verdict(verdict.use, verdict.name, verdict.owner, Found(UNKNOWN))
    return verdict
