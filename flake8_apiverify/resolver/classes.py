"""A class's place among others: its bases, its order of look-up, and its twin in the source."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import evaluation, modules
from flake8_apiverify.resolver.values import (
    Alias,
    ClassObject,
    Form,
    Instance,
    Scope,
    Unknown,
    arms,
)
from flake8_apiverify.resolver.world import Class, remembered


class Bases(NamedTuple):
    classes: tuple[ClassObject, ...] = ()
    #: The special forms among them, such as "Protocol" and "TypedDict".
    forms: frozenset[str] = frozenset()
    doubt: Unknown | None = None


@remembered(Bases(doubt=Unknown("a class inherits from itself")))
def bases(cls: Class) -> Bases:
    found: dict[Class, ClassObject] = {}
    forms, doubt, scope = set(), None, Scope(cls.unit)
    for path in cls.facts.get("bases", ()):
        for base in arms(evaluation.evaluate(path, scope)) or (None,):
            if isinstance(base, Alias) and isinstance(base.meaning, Instance):
                base = ClassObject(base.meaning.cls, base.meaning.arguments)
            if isinstance(base, ClassObject) and base.exact:
                if base.cls is not cls:
                    found.setdefault(base.cls, base)
            elif isinstance(base, Form) and base.name in ("Generic", "Protocol", "TypedDict"):
                forms.add(base.name)
            else:
                package = base.package if isinstance(base, Unknown) else ""
                doubt = Unknown(f"{cls.name} has a base class that cannot be read", package)
    if "TypedDict" in forms and (mapping := modules.standard_class(cls.world, "builtins", "dict")):
        found[mapping] = ClassObject(mapping)
    return Bases(tuple(found.values()), frozenset(forms), doubt)


@remembered(())
def mro(cls: Class) -> tuple[Class, ...]:
    """Python's order of look-up, over the bases that we can read."""
    parents = [base.cls for base in bases(cls).classes]
    root = modules.standard_class(cls.world, "builtins", "object")
    if not parents:
        return (cls, root) if root and root is not cls else (cls,)
    if len(parents) == 1:
        return (cls, *mro(parents[0]))
    chains = [*(list(mro(parent)) for parent in parents), parents]
    order = [cls]
    while chains := [chain for chain in chains if chain]:
        heads = (c[0] for c in chains if not any(c[0] in other[1:] for other in chains))
        # Stubs and alternative bases can give an order that Python would refuse.
        head = next(heads, None) or chains[0][0]
        order.append(head)
        chains = [[one for one in chain if one is not head] for chain in chains]
    return tuple(order)


@remembered(())
def twins(cls: Class) -> tuple[Class, ...]:
    """The classes in the source that a stub's class describes."""
    module = cls.unit.module
    if not cls.unit.is_stub or not module.location.source:
        return ()
    source = module.unit(module.location.source)
    aliased = (p[1] for p in source.surface["names"].get(cls.qualname, ()) if p[0] == "global")
    if own := [twin for name in (cls.qualname, *aliased) for twin in source.classes(name)]:
        return tuple(own)
    values = arms(modules.value_in(source, cls.qualname))
    return tuple(v.cls for v in values if isinstance(v, ClassObject) and v.cls is not cls)


def lineage(cls: Class) -> Iterator[Class]:
    """Its order of look-up, and then all that the source adds to what stubs say."""
    yield from mro(cls)
    yield from _in_source(cls)


@remembered(())
def _in_source(cls: Class) -> tuple[Class, ...]:
    found = dict.fromkeys(mro(cls))
    known = len(found)
    pending = list(found)
    while pending:
        for twin in twins(pending.pop(0)):
            new = [one for one in mro(twin) if one not in found]
            found.update(dict.fromkeys(new))
            pending += new
    return tuple(found)[known:]


def holder_of(cls: Class, name: str) -> Class | None:
    """The first class before `object` whose body defines the name."""
    return next((one for one in mro(cls)[:-1] if name in one.facts["names"]), None)


def key_of(cls: Class) -> str:
    """Its name in the table of facts about libraries."""
    return f"{cls.unit.module.top}.{cls.name}"


def inherits(cls: Class, dotted: str) -> bool:
    return any(one.dotted == dotted for one in mro(cls))


def is_enum(cls: Class) -> bool:
    return inherits(cls, "enum.Enum")


@remembered(False)
def is_typed_dict(cls: Class) -> bool:
    return any("TypedDict" in bases(one).forms for one in mro(cls))


def is_structural(cls: Class) -> bool:
    """Whether objects of unrelated classes commonly stand for it."""
    return "Protocol" in bases(cls).forms or cls.dotted.startswith(("typing.", "numbers."))


@remembered(False)
def is_incomplete(cls: Class) -> bool:
    return any(bases(one).doubt for one in mro(cls))


@remembered()
def metaclass(cls: Class) -> Class | None:
    for one in mro(cls):
        if path := one.facts.get("keywords", {}).get("metaclass"):
            value = evaluation.evaluate(path, Scope(one.unit))
            return value.cls if isinstance(value, ClassObject) else None
    is_abstract = any("Protocol" in bases(one).forms for one in mro(cls))
    where = ("abc", "ABCMeta") if is_abstract else ("builtins", "type")
    return modules.standard_class(cls.world, *where)


def definitions(cls: Class, name: str) -> list[Path]:
    """What the class's own body and methods assign to a name."""
    if name in cls.facts["names"] and "fields" in cls.facts and is_typed_dict(cls):
        return []  # These are its keys.
    return [*cls.facts["names"].get(name, ()), *cls.facts.get("attributes", {}).get(name, ())]


def names_of(cls: Class) -> set[str]:
    """Every name that we know the class or its instances to have."""
    return {n for c in lineage(cls) for n in (*c.facts["names"], *c.facts.get("attributes", ()))}
