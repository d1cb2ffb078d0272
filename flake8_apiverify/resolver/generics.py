"""Type variables: what they stand for in a class, and what a call's arguments make of them."""

from __future__ import annotations

from collections.abc import Iterator

from flake8_apiverify import paths
from flake8_apiverify.resolver import calls, classes, evaluation, forms, overloads, protocols
from flake8_apiverify.resolver.values import (
    NONE,
    SELF,
    UNKNOWN,
    Arguments,
    CallableType,
    ClassObject,
    Function,
    Instance,
    Scope,
    Solution,
    Union,
    Unknown,
    Value,
    Variable,
    arms,
    pruned,
    union,
    without_literal,
)
from flake8_apiverify.resolver.world import Class, remembered


def class_of(instance: Value) -> Value:
    if isinstance(instance, Instance):
        return ClassObject(instance.cls, instance.arguments, instance.exact)
    if isinstance(instance, Variable):
        return CallableType((), instance, NONE)
    return UNKNOWN


def _is_class_of_variable(value: Value) -> bool:
    """`type[T]` is written as a callable that gives a T, with `None` in place of a model."""
    return isinstance(value, CallableType) and value.like == NONE


def variables_in(value: Value) -> list[Variable]:
    return list(dict.fromkeys(_variables(value)))


def _variables(value: Value) -> Iterator[Variable]:
    if type(value) is Variable:
        yield value
    for part in _parts(value):
        yield from _variables(part)


def _parts(value: Value) -> tuple[Value, ...]:
    if type(value) is Instance:
        return value.literal if type(value.literal) is tuple else value.arguments
    if type(value) is Union:
        return value.arms
    if type(value) is CallableType:
        return (*value.parameters, *filter(None, [value.like]), value.result)
    return value.arguments if type(value) is ClassObject else ()


def substituted(value: Value, solution: Solution, finish: bool = False) -> Value:
    """Put each variable's value in its place. To `finish` is to give up on the others."""
    if type(value) is Variable:
        if value in solution:
            return solution[value]
        return substituted(value.bound(), {value: UNKNOWN}) if finish else value
    if type(value) is Union:
        return union(substituted(arm, solution, finish) for arm in value.arms)
    if isinstance(value, (Instance, ClassObject)) and value.arguments:
        inner = tuple(substituted(part, solution, finish) for part in value.arguments)
        if isinstance(value, Instance) and type(value.literal) is tuple:
            items = tuple(substituted(item, solution, finish) for item in value.literal)
            return Instance(value.cls, inner, value.exact, items)
        return value._replace(arguments=inner)
    if type(value) is CallableType:
        if _is_class_of_variable(value):
            return union(map(class_of, arms(substituted(value.result, solution, finish))))
        # Variables that are left belong to the callable itself, as in a decorator.
        given = tuple(substituted(part, solution) for part in value.parameters)
        like = value.like and substituted(value.like, solution)
        return CallableType(given, substituted(value.result, solution), like)
    return value


@remembered(())
def parameters(cls: Class) -> tuple[Variable, ...]:
    scope = Scope(cls.unit)
    declared = cls.facts.get("type_params")
    for base in cls.facts.get("bases", ()):
        if base[0] == "index" and paths.last_name(base) in ("Generic", "Protocol"):
            declared = declared or forms.items_of(base[2])
    if declared:
        values = (evaluation.evaluate(path, scope) for path in declared)
        return tuple(
            v if isinstance(v, Variable) else forms.variable(cls.unit, "", None) for v in values
        )
    found = (variable for base in classes.bases(cls).classes for variable in _variables(base))
    return tuple(dict.fromkeys(found))


def arguments_as(owner: Instance | ClassObject, ancestor: Class) -> tuple[Value, ...] | None:
    """The type arguments that the owner has as an instance of one of its ancestors."""
    if owner.cls is ancestor:
        return owner.arguments
    solution = dict(zip(parameters(owner.cls), owner.arguments, strict=False))
    for base in classes.bases(owner.cls).classes:
        if ancestor in classes.mro(base.cls) and owner.cls not in classes.mro(base.cls):
            inner = tuple(substituted(argument, solution, True) for argument in base.arguments)
            return arguments_as(base._replace(arguments=inner), ancestor)
    return None


def solution_for(owner: Instance | ClassObject, holder: Class) -> Solution:
    """What the variables of `holder`, and `Self`, mean for this object."""
    solution: Solution = {SELF: Instance(owner.cls, owner.arguments, owner.exact)}
    if variables := parameters(holder):
        solution.update(zip(variables, arguments_as(owner, holder) or (), strict=False))
    return solution


def seen_from(owner: Instance | ClassObject, holder: Class, value: Value) -> Value:
    if next(_variables(value), None) is None:
        return value
    return pruned(substituted(value, solution_for(owner, holder), True))


def solve(wanted: Value, given: Value, solution: Solution) -> None:
    """Add to `solution` what follows from passing `given` where `wanted` is declared."""
    if isinstance(wanted, Variable):
        given = (
            given
            if isinstance(given, Instance) and type(given.literal) is tuple
            else without_literal(given)
        )
        solution[wanted] = union((solution[wanted], given)) if wanted in solution else given
    elif isinstance(wanted, Union):
        _solve_union(wanted, given, solution)
    elif isinstance(given, Union):
        for arm in given.arms:
            if arm != NONE:
                solve(wanted, arm, solution)
    elif isinstance(wanted, Instance) and isinstance(given, Instance):
        _solve_instance(wanted, given, solution)
    elif isinstance(wanted, CallableType) and not isinstance(given, Unknown):
        _solve_callable(wanted, given, solution)
    elif given != NONE:
        _give_up(wanted, given, solution)


def _give_up(wanted: Value, given: Value, solution: Solution) -> None:
    solution.update(
        dict.fromkeys(_variables(wanted), given if isinstance(given, Unknown) else UNKNOWN)
    )


def _solve_union(wanted: Union, given: Value, solution: Solution) -> None:
    generic = [arm for arm in wanted.arms if variables_in(arm)]
    for arm in arms(given):
        if arm in wanted.arms:
            continue
        fitting = [
            one for one in generic if not isinstance(one, Variable) and overloads.fits(arm, one)
        ]
        for one in fitting[:1] or generic:
            solve(one, arm, solution)


def _solve_instance(wanted: Instance, given: Instance, solution: Solution) -> None:
    if type(wanted.literal) is tuple and type(given.literal) is tuple:
        pairs = zip(wanted.literal, given.literal, strict=False)
    elif given.cls in classes.mro(wanted.cls)[1:] and given.arguments:
        # An `Iterator[T]` where a `Generator[T]` is wanted says what T is all the same.
        pairs = zip(arguments_as(wanted, given.cls) or (), given.arguments, strict=False)
    else:
        arguments = arguments_as(given, wanted.cls) or _structural_arguments(given, wanted.cls)
        padded = (*arguments, *[UNKNOWN] * len(wanted.arguments))
        pairs = zip(wanted.arguments, padded, strict=False)
    for inner, actual in pairs:
        if variables_in(inner):
            solve(inner, actual, solution)


def _structural_arguments(given: Instance, protocol: Class) -> tuple[Value, ...]:
    """Match a protocol with one variable by a method that returns it, or iterates over it."""
    if protocol.dotted in ("typing.Iterable", "typing.Collection", "typing.Reversible"):
        return (protocols.item_of(given),)
    variables = parameters(protocol)
    for name, (path, *_) in protocol.facts["names"].items() if len(variables) == 1 else ():
        if path[0] == "function" and calls.return_type(protocol.unit.code(path[1])) is variables[0]:
            others = [UNKNOWN] * (len(path[1]["params"]) - 1)
            return (protocols.called(given, name, Arguments.of(*others)),)
    return ()


def _solve_callable(wanted: CallableType, given: Value, solution: Solution) -> None:
    if isinstance(wanted.like, Variable):
        model = given.like if isinstance(given, CallableType) else given
        solution[wanted.like] = model if isinstance(model, Function) else UNKNOWN
    result: Value
    if _is_class_of_variable(wanted):
        result = Instance(given.cls, given.arguments) if isinstance(given, ClassObject) else UNKNOWN
    else:
        result = calls.any_result(given)
    if variables_in(wanted.result):
        solve(wanted.result, result, solution)
