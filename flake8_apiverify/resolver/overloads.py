"""Chooses among overloads by the types of the arguments, as far as those are known."""

from __future__ import annotations

from flake8_apiverify.resolver import calls, classes, evaluation, generics
from flake8_apiverify.resolver.binding import Binding, bind
from flake8_apiverify.resolver.values import (
    ANY,
    NONE,
    UNKNOWN,
    Arguments,
    CallableType,
    ClassObject,
    Function,
    Instance,
    Solution,
    Union,
    Unknown,
    Value,
    Variable,
)
from flake8_apiverify.resolver.world import Code, remembered


def every(code: Code) -> list[Code]:
    """The function's overloads, or the function itself if it has none."""
    return [code.unit.code(facts) for facts in code.facts.get("overloads", [code.facts])]


def callable_with(code: Code, arguments: Arguments) -> list[tuple[Code, Binding]]:
    """Those that take so many arguments, and these keywords, whatever their types."""
    bound = ((one, bind(one.facts["params"], arguments)) for one in every(code))
    return [(one, binding) for one, binding in bound if binding.is_complete]


def chosen(code: Code, arguments: Arguments) -> list[Code]:
    """The overloads that may apply: all up to the first that surely does."""
    if "overloads" not in code.facts:
        return [code]
    bound = callable_with(code, arguments)
    first = bound[0][0].facts.get("returns") if bound else None
    is_alike = code.name != "__init__" and all(o.facts.get("returns") == first for o, _ in bound)
    if len(bound) < 2 or (
        is_alike and not calls.has_variables(code, calls.return_type(bound[0][0]))
    ):
        return [one for one, _ in bound[:1]] or every(code)
    possible, known = [], calls.known_by_receiver(code, arguments)
    for one, binding in bound:
        verdict = _all_fit(one, binding, known)
        if verdict is not False:
            possible.append(one)
        if verdict and not (arguments.more_positional or arguments.more_named):
            break
    return possible or [one for one, _ in bound]


def takes(function: Value, arguments: Arguments) -> bool | None:
    """Whether the types of the arguments fit the function; None if we cannot tell."""
    if not isinstance(function, Function):
        return False
    code, arguments = function.code, calls.with_receiver(function, arguments)
    known = calls.known_by_receiver(code, arguments)
    verdicts = {_all_fit(one, bind(one.facts["params"], arguments), known) for one in every(code)}
    return True if True in verdicts else None if None in verdicts else False


def _all_fit(code: Code, binding: Binding, known: Solution) -> bool | None:
    verdict: bool | None = True
    for wanted, argument in calls.typed_arguments(code, binding):
        if known and calls.has_variables(code, wanted):
            wanted = generics.substituted(wanted, known)
        fit = fits(evaluation.argument_value(argument), wanted) if wanted is not ANY else True
        if fit is False:
            return False
        verdict = verdict and fit
    return verdict


def fits(given: Value, wanted: Value) -> bool | None:
    """Whether `given` may be passed for `wanted`; None if we cannot tell."""
    return _known_fit(given, wanted) if type(given) is Instance else _fit(given, wanted)


@remembered()
def _known_fit(given: Instance, wanted: Value) -> bool | None:
    return _fit(given, wanted)


def _fit(given: Value, wanted: Value) -> bool | None:
    if isinstance(wanted, Variable):
        bound = wanted.bound()
        return True if isinstance(bound, Unknown) else fits(given, bound)
    if wanted is ANY:
        return True
    if isinstance(given, (Unknown, Variable)) or isinstance(wanted, Unknown):
        return True if isinstance(wanted, Union) and any(map(_is_free, wanted.arms)) else None
    if isinstance(given, Union):
        verdicts = {fits(arm, wanted) for arm in given.arms}
        return verdicts.pop() if len(verdicts) == 1 else None
    if isinstance(wanted, Union):
        verdicts = {fits(given, arm) for arm in wanted.arms}
        return True if True in verdicts else None if None in verdicts else False
    if given == NONE or wanted == NONE:
        is_protocol = isinstance(wanted, Instance) and wanted.cls.name == "Hashable"
        return given == wanted or is_protocol
    if isinstance(wanted, Instance) and isinstance(given, Instance):
        return _instance_fits(given, wanted)
    if isinstance(given, ClassObject) and isinstance(wanted, CallableType) and wanted.like == NONE:
        return fits(Instance(given.cls, (), True), wanted.result)  # It is `type[T]`.
    if isinstance(wanted, ClassObject) and isinstance(given, ClassObject):
        return wanted.cls in classes.mro(given.cls) or (
            None if classes.is_structural(wanted.cls) else False
        )
    if isinstance(wanted, (CallableType, ClassObject)) and isinstance(given, Instance):
        return None if given.cls.unit.module.name != "builtins" else False
    if isinstance(wanted, Instance) and wanted.cls.unit.module.name == "builtins":
        return False
    return None if not isinstance(wanted, CallableType) else True


def _is_free(wanted: Value) -> bool:
    return isinstance(wanted, Variable) and isinstance(wanted.bound(), Unknown)


def _instance_fits(given: Instance, wanted: Instance) -> bool | None:
    if wanted.cls in classes.mro(given.cls):
        if wanted.literal is not None and type(wanted.literal) is not tuple:
            return None if given.literal is None else bool(given.literal == wanted.literal)
        return _arguments_fit(given, wanted)
    if classes.is_incomplete(given.cls):
        return None
    if "Protocol" in classes.bases(wanted.cls).forms:
        needed = (
            n for c in classes.mro(wanted.cls)[:-1] for n in c.facts["names"] if n != "__slots__"
        )
        has = all(any(classes.definitions(c, n) for c in classes.mro(given.cls)) for n in needed)
        return has and (None if any(type(a) is Instance for a in wanted.arguments) else True)
    return None if not given.exact and given.cls in classes.mro(wanted.cls) else False


def _arguments_fit(given: Instance, wanted: Instance) -> bool | None:
    actual = generics.arguments_as(given, wanted.cls) or ()
    padded = (*actual, *[UNKNOWN] * len(wanted.arguments))
    verdicts = {fits(a, w) for a, w in zip(padded, wanted.arguments, strict=False)}
    return False if False in verdicts else None if None in verdicts else True
