"""What a class's member gives when it is read: a bound method, or a property's value."""

from __future__ import annotations

from flake8_apiverify.resolver import calls, classes, dynamics, members
from flake8_apiverify.resolver.values import (
    NEVER,
    NONE,
    UNKNOWN,
    Arguments,
    CallableType,
    ClassObject,
    Function,
    Instance,
    Union,
    Value,
    arms,
    union,
)

_DESCRIPTORS = ("property", "staticmethod", "classmethod")


def read(value: Value, owner: Instance | ClassObject) -> Value:
    """Bind a method, or ask a descriptor."""
    if isinstance(value, Union):
        return union(read(arm, owner) for arm in value.arms)
    if isinstance(value, Function):
        return _bound(value, owner)
    if isinstance(value, CallableType) and isinstance(value.like, Function):
        return value._replace(like=_bound(value.like, owner))
    if not isinstance(value, Instance) or value.cls.unit.module.name == "builtins":
        is_property = isinstance(value, Instance) and value.cls.name in _DESCRIPTORS
        return UNKNOWN if is_property else value
    if classes.is_incomplete(value.cls):
        return UNKNOWN
    if not classes.holder_of(value.cls, "__get__"):
        # With only `__set__`, reading gives whatever was assigned.
        is_set = isinstance(owner, Instance) and classes.holder_of(value.cls, "__set__")
        return NEVER if is_set else value
    instance = owner if isinstance(owner, Instance) else NONE
    got = calls.result(
        members.value_of(value, "__get__"), Arguments.of(instance, ClassObject(owner.cls))
    )
    if instance == NONE:
        return got
    # A descriptor gives itself only when it is read from the class.
    others = [arm for arm in arms(got) if not (isinstance(arm, Instance) and arm.cls is value.cls)]
    return union(others) if others else UNKNOWN


def _bound(function: Function, owner: Instance | ClassObject) -> Value:
    if function.receiver is not None or function.role == "static":
        return function
    facts = function.code.facts
    if function.role == "class" or facts["name"] in ("__init_subclass__", "__class_getitem__"):
        return function._replace(receiver=ClassObject(owner.cls, owner.arguments, owner.exact))
    if isinstance(owner, ClassObject) or facts["name"] == "__new__":
        # A class decorator that we cannot read may have left an instance in the class's place.
        is_doubted = "decorators" in owner.cls.facts and dynamics.structural_doubt(owner.cls)
        unbound = function._replace(loose=True) if is_doubted else function
        return UNKNOWN if function.role == "property" else unbound
    if function.code.unit.is_stub and "owner" not in facts:
        return function._replace(loose=True)  # If it is compiled, it is not bound.
    bound = function._replace(receiver=owner)
    return calls.result(bound, Arguments()) if function.role == "property" else bound
