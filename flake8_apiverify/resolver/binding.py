"""Matches a call's arguments to a function's parameters, as Python does."""

from __future__ import annotations

from typing import Any, NamedTuple

from flake8_apiverify.resolver.values import Argument, Arguments
from flake8_apiverify.surfaces.model import EITHER, KEYWORD, OPTIONS, POSITIONAL, REST


class Binding(NamedTuple):
    #: By parameter: an `Argument`, or for `*args` and `**kwargs` an `Arguments`.
    given: dict[str, Any]
    #: Keywords that nothing takes, and keywords for parameters that are already filled.
    unknown: list[str]
    repeated: list[str]
    missing: list[str]
    #: How many positional arguments are too many.
    surplus: int

    @property
    def is_complete(self) -> bool:
        return not (self.unknown or self.repeated or self.missing or self.surplus)


def bind(params: list[list[Any]], arguments: Arguments) -> Binding:
    kinds = {name: kind for name, kind, _, _ in params}
    leading = [name for name, kind in kinds.items() if kind <= EITHER]
    given: dict[str, Any] = dict(zip(leading, arguments.positional, strict=False))
    rest = arguments.positional[len(leading) :]
    options: list[tuple[str, Argument]] = []
    repeated = []
    for name, argument in arguments.named:
        if kinds.get(name) not in (EITHER, KEYWORD):
            options.append((name, argument))
        elif name in given:
            repeated.append(name)
        else:
            given[name] = argument
    missing = []
    for name, kind, _, default in params:
        if kind == REST:
            given[name], rest = Arguments(rest, (), arguments.more_positional), ()
        elif kind == OPTIONS:
            given[name], options = Arguments((), tuple(options), False, arguments.more_named), []
        elif name not in given and default is None and not may_be_unpacked(kind, arguments):
            missing.append(name)
    return Binding(given, [name for name, _ in options], repeated, missing, len(rest))


def may_be_unpacked(kind: int, arguments: Arguments) -> bool:
    """Whether a `*` or `**` in the call could fill a parameter of this kind."""
    return (arguments.more_positional and kind <= EITHER) or (
        arguments.more_named and kind != POSITIONAL
    )
