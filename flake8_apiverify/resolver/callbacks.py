"""What a function says that it will pass to a lambda that it is given."""

from __future__ import annotations

from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import calls, classes, evaluation, generics, members, overloads
from flake8_apiverify.resolver.binding import Binding
from flake8_apiverify.resolver.values import (
    NONE,
    UNKNOWN,
    Arguments,
    CallableType,
    ClassObject,
    Function,
    Instance,
    Scope,
    Solution,
    Value,
    arms,
    pruned,
    union,
)
from flake8_apiverify.resolver.world import Code


def parameter(path: Path, scope: Scope) -> Value:
    _, call, position = path
    callee, arguments = evaluation.evaluate(call[1], scope), calls.arguments_of(call, scope)
    if isinstance(callee, ClassObject) and (holder := classes.holder_of(callee.cls, "__new__")):
        # `map` and `filter` are classes.
        callee, arguments = members.own_value(holder, "__new__", callee), arguments.after(callee)
    if isinstance(callee, Function) and isinstance(callee.declared, Function):
        # Its decorator says that it keeps the signature.
        callee = callee.declared._replace(receiver=callee.receiver)
    if not isinstance(callee, Function) or callee.wrapped:
        return UNKNOWN
    arguments = calls.with_receiver(callee, arguments)
    passed = [
        value
        for code, binding in overloads.callable_with(callee.code, arguments)
        for value in _passed_by(code, binding, arguments, position)
    ]
    return union(passed) if passed else UNKNOWN


def _passed_by(code: Code, binding: Binding, arguments: Arguments, position: int) -> list[Value]:
    """A value for each kind of callable that this signature takes in the lambda's place."""
    solution: Solution = {}
    declared: Value = UNKNOWN
    for wanted, argument in calls.typed_arguments(code, binding):
        if argument.path == ["lambda"]:
            declared = wanted
        elif calls.has_variables(code, wanted):
            generics.solve(wanted, evaluation.argument_value(argument), solution)
    solution |= calls.known_by_receiver(code, arguments)
    options = (arm for arm in arms(declared) if _may_be_called(arm))
    return [_declared(arm, position, solution) for arm in options]


def _may_be_called(wanted: Value) -> bool:
    """Not so the `str` of `str | Callable`, or the `None` of an optional one."""
    if isinstance(wanted, Instance):
        return wanted.cls.name == "object" or classes.holder_of(wanted.cls, "__call__") is not None
    return wanted != NONE


def _declared(wanted: Value, position: int, solution: Solution) -> Value:
    if not isinstance(wanted, CallableType) or position >= len(wanted.parameters):
        return UNKNOWN
    value = wanted.parameters[position]
    # As in `reduce`, what the lambda returns may come back to it.
    returned = dict.fromkeys(generics.variables_in(wanted.result), UNKNOWN)
    unsolved = dict.fromkeys(generics.variables_in(value), UNKNOWN)
    return pruned(generics.substituted(value, {**unsolved, **solution, **returned}))
