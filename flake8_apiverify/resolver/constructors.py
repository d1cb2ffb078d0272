"""Decides whether a class can be called with some arguments."""

from __future__ import annotations

from flake8_apiverify.resolver import classes, construction, dynamics, members, records, signatures
from flake8_apiverify.resolver.outcomes import Accepted, Outcome, Refused, Signature
from flake8_apiverify.resolver.values import Arguments, ClassObject, Instance, Unknown
from flake8_apiverify.resolver.world import Class


def check_class(maker: ClassObject, arguments: Arguments, depth: int) -> Outcome:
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
        for twin in filter(_shows_constructor, classes.twins(cls)):
            other = _by_constructor(maker._replace(cls=twin), classes.mro(twin), arguments, depth)
            outcome = signatures.with_second_witness(outcome, other, cls.unit)
    return signatures.renamed(outcome, cls.name)


def _shows_constructor(cls: Class) -> bool:
    hooks = (classes.holder_of(cls, name) for name in ("__init__", "__new__"))
    return any(hooks) or bool(records.kind_of(cls))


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
            return signatures.against(Signature(cls.name, params, cls.unit), arguments)
        names = cls.facts["names"]
        if "__init__" in names:
            return signatures.check(members.own_value(cls, "__init__", instance), arguments, depth)
        if "__new__" in names:
            new = members.own_value(cls, "__new__", maker)
            outcome = signatures.check(new, arguments.after(maker), depth)
            init = classes.holder_of(maker.cls, "__init__")
            if not isinstance(outcome, Accepted) or not init or init.dotted == "typing.NamedTuple":
                return outcome
        if doubt := classes.bases(cls).doubt:
            return doubt
    if any(cls.unit.is_stub and not classes.twins(cls) for cls in order[:-1] if cls.name != "ABC"):
        return Unknown("the stub does not show the constructor", maker.cls.unit.module.top)
    return signatures.against(Signature(maker.cls.name, [], maker.cls.unit), arguments)
