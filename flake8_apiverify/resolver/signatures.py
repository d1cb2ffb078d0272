"""Decides whether a call can succeed with the arguments that it passes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from flake8_apiverify import paths
from flake8_apiverify.resolver import (
    calls,
    classes,
    construction,
    dynamics,
    evaluation,
    forms,
    members,
    modules,
    records,
    spellings,
    subclasses,
)
from flake8_apiverify.resolver.binding import Binding, bind
from flake8_apiverify.resolver.values import (
    NONE,
    Argument,
    Arguments,
    CallableType,
    ClassObject,
    Function,
    Instance,
    Scope,
    Union,
    Unknown,
    Value,
    arms,
)
from flake8_apiverify.resolver.world import Class, Code, Unit, remembered
from flake8_apiverify.sources.finder import STDLIB
from flake8_apiverify.surfaces.model import EITHER, KEYWORD, OPTIONS

Params = list[list[Any]]
_DEEPEST = 8
_OPAQUE = Unknown("the function passes its keywords to code that cannot be read")
_ONLY_STUB = Unknown("only a stub says how many arguments the function takes")


class Signature(NamedTuple):
    name: str
    #: Without the receiver.
    params: Params
    unit: Unit
    returns: paths.Path | None = None


class Accepted(NamedTuple):
    signature: Signature


class Refused(NamedTuple):
    #: The function that is called, then those that it hands its keywords to.
    signatures: tuple[Signature, ...]
    binding: Binding
    #: Whether a stub and the source both refuse.
    has_two_witnesses: bool = False


Outcome = Accepted | Refused | Unknown


def check(callee: Value, arguments: Arguments, depth: int = 0) -> Outcome:
    if depth > _DEEPEST:
        return _OPAQUE
    if isinstance(callee, Function):
        return _of_function(callee, arguments, depth)
    if isinstance(callee, ClassObject):
        return _of_class(callee, arguments, depth)
    if isinstance(callee, Union):
        return most_lenient(check(arm, arguments, depth) for arm in callee.arms if arm != NONE)
    if isinstance(callee, CallableType) and isinstance(callee.like, Function):
        return check(callee.like, arguments, depth)
    if isinstance(callee, Instance):
        return check(members.value_of(callee, "__call__"), arguments, depth + 1)
    return (
        callee
        if isinstance(callee, Unknown)
        else Unknown("the function's parameters are not known")
    )


def most_lenient(outcomes: Iterable[Outcome]) -> Outcome:
    """A call is refused only if every function that it may reach refuses it."""
    refused: Refused | None = None
    doubt: Unknown | None = None
    for outcome in outcomes:
        if isinstance(outcome, Accepted):
            return outcome
        if isinstance(outcome, Unknown):
            doubt = doubt or outcome
        else:
            refused = refused or outcome
    return doubt or refused or _OPAQUE


def signature_of(function: Function, code: Code | None = None) -> Signature:
    code = code or function.code
    params = code.facts["params"]
    is_bound = (
        (function.receiver is not None or code.name == "__new__")
        and params
        and params[0][1] <= EITHER
    )
    return Signature(
        code.qualname, params[1:] if is_bound else params, code.unit, code.facts.get("returns")
    )


def _of_function(function: Function, arguments: Arguments, depth: int) -> Outcome:
    if function.loose:
        return Unknown(
            "the function has a decorator that cannot be read", function.code.unit.module.top
        )
    outcome = _by_definition(function, arguments, depth)
    if isinstance(outcome, Accepted) or not function.code.unit.is_stub:
        return _named_as_declared(outcome, function)
    if twins := _twins(function):
        by_source = most_lenient(check(twin, arguments, depth + 1) for twin in twins)
        outcome = _with_second_witness(outcome, by_source, function.code.unit)
    # Libraries' stubs of compiled functions are often wrong about what is optional or positional.
    is_count = isinstance(outcome, Refused) and not outcome.binding.unknown
    is_alone = isinstance(outcome, Refused) and not outcome.has_two_witnesses
    return (
        _ONLY_STUB
        if is_count and is_alone and function.code.unit.module.origin != STDLIB
        else outcome
    )


def _named_as_declared(outcome: Outcome, function: Function) -> Outcome:
    """Users know a decorated function by its own name, not by its wrapper's."""
    if function.wrapped and isinstance(outcome, Refused):
        if len(outcome.signatures) > 1:
            return outcome._replace(signatures=outcome.signatures[1:])
        return _renamed(outcome, function.wrapped.code.qualname)
    return outcome


def _with_second_witness(by_stub: Outcome, by_source: Outcome, stub: Unit) -> Outcome:
    if isinstance(by_source, Unknown):
        # Only typeshed lists every keyword that a `**kwargs` takes, and Tk has more than it lists.
        is_trusted = stub.module.origin == STDLIB and stub.module.top != "tkinter"
        return by_source if by_source == _OPAQUE and not is_trusted else by_stub
    if isinstance(by_source, Refused) and isinstance(by_stub, Refused):
        return by_stub._replace(has_two_witnesses=True)
    return by_source


def _twins(function: Function) -> list[Value]:
    """The functions in the source that a stub's function describes."""
    code, module = function.code, function.code.unit.module
    if "owner" not in code.facts:
        source = module.location.source and module.unit(module.location.source)
        found = list(arms(modules.value_in(source, code.name))) if source else []
    else:
        found = []
        for twin in (
            t for cls in code.unit.classes(code.facts["owner"]) for t in classes.twins(cls)
        ):
            if holder := construction.holder_of(twin, code.name):
                owner = (
                    function.receiver
                    if isinstance(function.receiver, (Instance, ClassObject))
                    else ClassObject(twin)
                )
                found += arms(members.own_value(holder, code.name, owner))
    return [one for one in found if not (isinstance(one, Function) and one.code is code)]


def _by_definition(function: Function, arguments: Arguments, depth: int) -> Outcome:
    code = function.code
    arguments = calls.with_receiver(function, arguments)
    if not code.facts.get("bodiless"):
        return _by_one(function, arguments, depth)
    overloads = (function._replace(code=code.unit.code(one)) for one in code.facts["overloads"])
    outcomes = []
    for overload in overloads:
        outcomes.append(_by_one(overload, arguments, depth))
        if isinstance(outcomes[-1], Accepted):
            return outcomes[-1]
    refusals = [outcome for outcome in outcomes if isinstance(outcome, Refused)]
    if len(refusals) < len(outcomes):
        return _OPAQUE
    unknown = [
        k for k in refusals[0].binding.unknown if all(k in r.binding.unknown for r in refusals)
    ]
    if unknown:
        widest = max(refusals, key=lambda refusal: len(refusal.signatures[0].params))
        return widest._replace(binding=widest.binding._replace(unknown=unknown))
    # Overloads are for types, and may leave out a combination that works.
    if all(r.binding.surplus for r in refusals) or all(
        r.binding.missing and not arguments.named for r in refusals
    ):
        return min(refusals, key=lambda r: r.binding.surplus + len(r.binding.missing))
    return Unknown("no overload fits, but each keyword is known")


def _by_one(function: Function, arguments: Arguments, depth: int) -> Outcome:
    facts = function.code.facts
    binding = bind(facts["params"], arguments)
    if not binding.is_complete:
        return Refused((signature_of(function),), binding)
    accepted = Accepted(signature_of(function))
    if not facts["params"] or facts["params"][-1][1] != OPTIONS:
        return accepted
    is_wrapper = function.closure is not None and "forwarding" in facts
    if not binding.given[facts["params"][-1][0]].named and not is_wrapper:
        return accepted
    outcome = _forwarded(function, arguments, depth)
    if isinstance(outcome, Unknown):
        outcome = _by_typed_dict(function, binding) or outcome
    if isinstance(outcome, Refused):
        return outcome._replace(signatures=(accepted.signature, *outcome.signatures))
    return outcome if is_wrapper or isinstance(outcome, Unknown) else accepted


def _forwarded(function: Function, arguments: Arguments, depth: int) -> Outcome:
    """Follow the keywords that `**kwargs` collects to the functions that receive them."""
    facts = function.code.facts
    forwarding = facts.get("forwarding")
    if forwarding is None:
        return _OPAQUE
    scope = calls.frame(function, arguments, 0)
    assert scope.arguments is not None
    options = facts["params"][-1][0]
    consumed = spellings.spelling(forwarding["consumed"], scope)
    collected: Arguments = scope.arguments[options]
    passed = tuple(pair for pair in collected.named if not consumed.admits(pair[0]))
    if not passed and collected.named:
        return Accepted(signature_of(function)) if consumed.is_finite else _OPAQUE
    is_untouched = forwarding["untouched"]
    scope.arguments[options] = collected._replace(
        named=passed, more_named=collected.more_named or not is_untouched
    )
    keywords, is_transparent = [name for name, _ in passed], is_untouched and bool(function.closure)

    def outcome_of(call: paths.Path) -> Outcome:
        outcome = _passed_on(call, scope, depth)
        if isinstance(outcome, Refused):
            return _callers_fault(outcome, keywords, is_transparent)
        return outcome

    # One call on every path that refuses is enough. Failing that, all of them must.
    if certain := [call for call, is_certain in forwarding["calls"] if is_certain]:
        return _first(map(outcome_of, certain), refusal=True)
    return _first((outcome_of(call) for call, _ in forwarding["calls"]), refusal=False)


def _first(outcomes: Iterable[Outcome], refusal: bool) -> Outcome:
    """The first that is a refusal, or the first that is none, as asked; else the very first."""
    seen = []
    for outcome in outcomes:
        if isinstance(outcome, Refused) == refusal:
            return outcome
        seen.append(outcome)
    return seen[0] if seen else _OPAQUE


def _passed_on(call: paths.Path, scope: Scope, depth: int) -> Outcome:
    callee, given = evaluation.evaluate(call[1], scope), calls.arguments_of(call, scope)
    outcome = check(callee, given, depth + 1)
    is_doubted = isinstance(outcome, Refused) and _may_be_overridden(callee, given, scope.unit)
    return _OPAQUE if is_doubted or isinstance(outcome, Unknown) else outcome


def _may_be_overridden(callee: Value, arguments: Arguments, unit: Unit) -> bool:
    return isinstance(callee, Function) and _is_taken_by_subclass(
        unit, callee, tuple(n for n, _ in arguments.named), len(arguments.positional)
    )


@remembered(False)
def _is_taken_by_subclass(
    unit: Unit, callee: Function, keywords: tuple[str, ...], count: int
) -> bool:
    unknown = Argument(paths.UNKNOWN, None)
    arguments = Arguments(
        (unknown,) * count, tuple((name, unknown) for name in keywords), True, True
    )
    return subclasses.excuse_for_call(callee, arguments, unit) is not None


def _callers_fault(refused: Refused, keywords: list[str], is_transparent: bool) -> Outcome:
    """Of what an inner function refuses, keep what the outer call is to blame for."""
    binding = refused.binding
    if unknown := [name for name in binding.unknown if name in keywords]:
        return refused._replace(binding=Binding({}, unknown, [], [], 0))
    return refused if is_transparent and not binding.unknown else _OPAQUE


def _by_typed_dict(function: Function, binding: Binding) -> Outcome | None:
    """`**kwargs: Unpack[Options]` lists the keywords."""
    name, _, annotation, _ = function.code.facts["params"][-1]
    if not annotation or "Unpack" not in paths.spell(annotation):
        return None
    table = forms.instance_described_by(annotation, Scope(function.code.unit))
    if not isinstance(table, Instance) or classes.is_incomplete(table.cls):
        return None
    order = classes.mro(table.cls)
    if any("extra_items" in cls.facts.get("keywords", ()) for cls in order):
        return None
    keys = [[k, KEYWORD, a, paths.DOTS] for cls in order for k, a, _ in cls.facts.get("fields", ())]
    consumed = function.code.facts.get("forwarding", {}).get("consumed", paths.NOTHING)
    taken = spellings.spelling(consumed, Scope(function.code.unit)).words
    given: Arguments = binding.given[name]
    given = given._replace(named=tuple(pair for pair in given.named if pair[0] not in taken))
    return _against(Signature(table.cls.name, keys, table.cls.unit), given) if keys else None


def _against(signature: Signature, arguments: Arguments) -> Outcome:
    binding = bind(signature.params, arguments)
    return Accepted(signature) if binding.is_complete else Refused((signature,), binding)


def _of_class(maker: ClassObject, arguments: Arguments, depth: int) -> Outcome:
    cls = maker.cls
    top = cls.unit.module.top
    if (
        construction.has_custom_call(cls)
        or classes.is_enum(cls)
        or classes.inherits(cls, "builtins.type")
    ):
        return Unknown(f"{cls.name} is made by a metaclass", top)
    if cls.dotted == "builtins.object" and not maker.exact:
        return Unknown("the class is not known")
    if classes.is_typed_dict(cls):
        return Unknown(f"{cls.name} makes a plain dict, which takes any keyword", top)
    outcome = _by_constructor(maker, classes.mro(cls), arguments, depth)
    if isinstance(outcome, Refused):
        for twin in classes.twins(cls):
            if (
                construction.holder_of(twin, "__init__")
                or construction.holder_of(twin, "__new__")
                or records.kind_of(twin)
            ):
                other = _by_constructor(
                    maker._replace(cls=twin), classes.mro(twin), arguments, depth
                )
                outcome = _with_second_witness(outcome, other, cls.unit)
    return _renamed(outcome, cls.name)


def _renamed(outcome: Outcome, name: str) -> Outcome:
    if isinstance(outcome, Refused):
        first, *rest = outcome.signatures
        return outcome._replace(signatures=(first._replace(name=name, returns=None), *rest))
    if isinstance(outcome, Accepted):
        return Accepted(outcome.signature._replace(name=name, returns=None))
    return outcome


def _by_constructor(
    maker: ClassObject, order: tuple[Class, ...], arguments: Arguments, depth: int
) -> Outcome:
    if doubt := next(filter(None, map(dynamics.doubt_about_constructor, order)), None):
        return doubt
    instance = Instance(maker.cls, (), maker.exact)
    for cls in order[:-1]:
        if records.generates_constructor(cls):
            params = records.constructor(cls)
            if params is None:
                return Unknown(
                    f"{cls.name} makes its constructor from its fields", cls.unit.module.top
                )
            return _against(Signature(cls.name, params, cls.unit), arguments)
        names = cls.facts["names"]
        if "__init__" in names:
            return check(members.own_value(cls, "__init__", instance), arguments, depth)
        if "__new__" in names:
            new = members.own_value(cls, "__new__", maker)
            outcome = check(new, arguments.after(maker), depth)
            init = construction.holder_of(maker.cls, "__init__")
            if not isinstance(outcome, Accepted) or not init or init.dotted == "typing.NamedTuple":
                return outcome
        if doubt := classes.bases(cls).doubt:
            return doubt
    if any(cls.unit.is_stub and not classes.twins(cls) for cls in order[:-1] if cls.name != "ABC"):
        return Unknown("the stub does not show the constructor", maker.cls.unit.module.top)
    return _against(Signature(maker.cls.name, [], maker.cls.unit), arguments)
