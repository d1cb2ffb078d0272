"""The keys under which history knows a name, the same in every release of its library.

pandas.concat               a module, or a name in one
pandas:DataFrame.append     a member of a class, wherever in the package that class is defined
pandas:read_csv(squeeze)    a keyword of a function; a constructor goes by its class's name
"""

from __future__ import annotations

import json

from flake8_apiverify.history import Change
from flake8_apiverify.resolver import classes
from flake8_apiverify.resolver.values import (
    CallableType,
    ClassObject,
    Function,
    Instance,
    Super,
    Value,
    arms,
)
from flake8_apiverify.resolver.world import Class, Module
from flake8_apiverify.sources.finder import PROJECT

#: Keys, most specific first, each with a module of the release that it belongs to.
Symbols = list[tuple[Module, str]]


def of_class(cls: Class) -> str:
    return f"{cls.unit.module.top}:{cls.qualname}"


def of_member(owner: Value, name: str) -> Symbols:
    if isinstance(owner, Module):
        return [(owner, f"{owner.name}.{name}")]
    return [(cls.unit.module, f"{of_class(cls)}.{name}") for cls in _classes(owner)]


def of_keyword(callee: Value, keyword: str) -> Symbols:
    return [(module, f"{key}({keyword})") for module, key in of_callee(callee)]


def of_callee(callee: Value) -> Symbols:
    if isinstance(callee, CallableType) and callee.like:
        return of_callee(callee.like)
    if isinstance(callee, Instance):
        return of_member(callee, "__call__")
    if not isinstance(callee, Function):
        return [(cls.unit.module, of_class(cls)) for cls in _classes(callee)]
    code = (callee.wrapped or callee).code
    if code.name == "__init__" and callee.receiver:
        return [(c.unit.module, of_class(c)) for c in _classes(callee.receiver)]
    own = [(code.unit.module, f"{code.unit.module.top}:{code.qualname}")]
    return (of_member(callee.receiver, code.name) if callee.receiver else []) or own


def _classes(owner: Value) -> list[Class]:
    found = [arm.receiver if isinstance(arm, Super) else arm for arm in arms(owner)]
    known = [one.cls for one in found if isinstance(one, (Instance, ClassObject))]
    return [cls for one in known for cls in classes.mro(one)[:-1]]


def _by_release(symbols: Symbols) -> list[tuple[Module, list[str]]]:
    groups: dict[str, tuple[Module, list[str]]] = {}
    for module, key in symbols:
        if module.origin != PROJECT:
            groups.setdefault(module.release.key, (module, []))[1].append(key)
    return list(groups.values())


def explain_absence(symbols: Symbols) -> tuple[Module, Change] | None:
    for module, keys in _by_release(symbols):
        release = module.release
        question = json.dumps([release.key, release.version, keys])
        if release.key and (change := module.world.ledger.ask("history", question)):
            return module, change
    return None


def too_new(symbols: Symbols) -> tuple[Module, Change] | None:
    """When the standard library gained it, if that was after the project's oldest Python."""
    for module, keys in _by_release(symbols):
        world = module.world
        if module.release.key == "python":
            change = world.inputs.history.added_after(world.target, keys)
            return change and (module, change)
    return None
