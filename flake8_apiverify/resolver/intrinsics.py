"""The few standard functions whose results their stubs cannot express."""

from __future__ import annotations

import re
from collections.abc import Callable

from flake8_apiverify import paths
from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import evaluation, forms, generics, imports, members, spellings
from flake8_apiverify.resolver.values import (
    NONE,
    UNKNOWN,
    Alias,
    Arguments,
    CallableType,
    ClassObject,
    Scope,
    Value,
    Variable,
    arms,
    union,
)
from flake8_apiverify.resolver.world import Class
from flake8_apiverify.surfaces.model import ClassFacts

_T = Variable("T", lambda: UNKNOWN)
#: A decorator that gives back what it is given.
IDENTITY = CallableType((_T,), _T)
_MAKE_IDENTITIES = frozenset(
    {"functools.wraps", "warnings.deprecated", "typing.deprecated", "typing.dataclass_transform"}
)


def result(dotted: str, arguments: Arguments) -> Value | None:
    dotted = dotted.replace("typing_extensions.", "typing.")
    rule = _RULES.get(dotted)
    if rule is None:
        return IDENTITY if dotted in _MAKE_IDENTITIES else None
    scope = arguments.positional[0].scope if arguments.positional else None
    given = [argument.path for argument in arguments.positional]
    return rule(given, arguments, scope) if scope and not arguments.more_positional else UNKNOWN


def _first(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    return evaluation.evaluate(given[0], scope)


def _type_variable(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    named = {name: argument.path for name, argument in arguments.named}
    bound = ["display", "tuple", given[1:], True] if given[1:] else named.get("bound")
    if scope.slot:  # The file being checked has it in its surface too, with one identity.
        return evaluation.evaluate(["global", paths.text_of(given[0]) or ""], scope)
    return forms.variable(scope.unit, paths.text_of(given[0]) or "", bound)


def _new_type(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    return Alias(forms.instance_described_by(given[-1], scope))


def _cast(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    return generics.substituted(forms.instance_described_by(given[0], scope), {}, True)


def _type(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    if len(given) > 1:
        return UNKNOWN
    classes = [generics.class_of(arm) for arm in arms(_first(given, arguments, scope))]
    return union(one if isinstance(one, ClassObject) else UNKNOWN for one in classes)


def _getattr(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    name = paths.text_of(given[1]) if given[1:] else None
    value = members.value_of(_first(given, arguments, scope), name) if name else UNKNOWN
    if value == NONE:
        return UNKNOWN  # Other code gives it its real value.
    return union([value, *(evaluation.evaluate(default, scope) for default in given[2:])])


def _import_module(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    dotted = paths.text_of(given[0])
    if not dotted or not all(part.isidentifier() for part in dotted.split(".")):
        return UNKNOWN
    return imports.imported_value(scope.unit, dotted, 0)


def _import(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    is_top_level = len(given) == 1 and "." not in (paths.text_of(given[0]) or ".")
    return _import_module(given, arguments, scope) if is_top_level else UNKNOWN


def _named_tuple(given: list[Path], arguments: Arguments, scope: Scope) -> Value:
    """A class like the one that `class Name(NamedTuple)` would give."""
    name = paths.text_of(given[0])
    if not name or len(given) < 2 or any(key == "rename" for key, _ in arguments.named):
        return UNKNOWN
    text = paths.text_of(given[1])
    listed = spellings.spelling(["iter", given[1]], scope)
    if text is None and not listed.is_finite:
        return UNKNOWN
    fields = listed.words if text is None else re.findall(r"\w+", text)
    facts: ClassFacts = {
        "names": {field: [paths.UNKNOWN] for field in sorted(fields)},
        "bases": [["attr", ["import", "typing", 0], "NamedTuple"]],
    }
    key = (_named_tuple, scope.unit, name, *facts["names"])
    return ClassObject(scope.world.ledger.remember(key, Class, (scope.unit, name, facts), None))


_RULES: dict[str, Callable[[list[Path], Arguments, Scope], Value]] = {
    "typing.TypeVar": _type_variable,
    "typing.ParamSpec": _type_variable,
    "typing.NewType": _new_type,
    "typing.TypeAliasType": _new_type,
    "typing.cast": _cast,
    "typing.NamedTuple": lambda *_: UNKNOWN,
    "functools.update_wrapper": _first,
    "builtins.type": _type,
    "builtins.super": lambda *_: UNKNOWN,
    "builtins.getattr": _getattr,
    "builtins.__import__": _import,
    "importlib.import_module": _import_module,
    "collections.namedtuple": _named_tuple,
}
