"""Decides whether code that makes names as it runs could make a given one.

Each function answers None when it could not, which is what lets us refute the name.
"""

from __future__ import annotations

from flake8_apiverify import library_facts
from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import (
    classes,
    evaluation,
    imports,
    intrinsics,
    members,
    modules,
    records,
    spellings,
)
from flake8_apiverify.resolver.spellings import ANYTHING, NOTHING, Spelling
from flake8_apiverify.resolver.values import (
    UNKNOWN,
    Absent,
    Answer,
    ClassObject,
    Found,
    Function,
    Instance,
    Scope,
    Unknown,
    Value,
    arms,
)
from flake8_apiverify.resolver.world import Class, Module, Unit, remembered
from flake8_apiverify.sources.finder import PROJECT, STDLIB
from flake8_apiverify.surfaces.model import REST

_HOOKS = ("__getattr__", "__getattribute__")
_CREATION_HOOKS = ("__new__", "__init__", "__prepare__")


def of_module(module: Module, name: str) -> Answer | None:
    if not module.files:
        return imports.why_absence_proves_nothing(module, name) or _if_compiled(module)
    for unit in modules.units(module):
        if unit.problem:
            return Unknown(f"the module was not read, since {unit.problem}", module.top, unit.path)
        if answer := _made(served_names(unit), name, f"{module.name} has a __getattr__", module):
            return answer
        # A stub closes what it describes, however the source goes about making it.
        if unit.is_stub or not module.location.stub:
            if doubt := modules.starred(unit).doubt:
                return doubt
            reason = f"{module.name} computes names as it loads"
            if answer := _made(written_names(unit), name, reason, module):
                return answer
        elif name in written_names(unit).words:
            return Found(UNKNOWN, unit)
    if module.origin == STDLIB and not module.location.source and not module.world.project.stdlib:
        return _without_second_witness(module, name)
    return imports.why_absence_proves_nothing(module, name) if module.location.folders else None


def _if_compiled(module: Module) -> Unknown | None:
    compiled = module.location.compiled
    return Unknown(f"{module.name} is compiled and has no stub", module.top) if compiled else None


def _without_second_witness(module: Module, name: str) -> Unknown | None:
    """Stubs leave out imported modules and private names; only the source would show them."""
    if name.startswith("_") or name.isupper() or module.world.standard(name):
        return Unknown("the standard library's source was not found", module.top)
    return None


def _made(names: Spelling, name: str, reason: str, module: Module) -> Answer | None:
    if name in names.words:
        return Found(UNKNOWN)
    if any(isinstance(found := members.member(owner, name), Found) for owner in names.owners):
        return Found(UNKNOWN) if len(names.owners) > 1 else found
    return Unknown(reason, module.top) if names.admits(name) else None


def doubt_about_exports(unit: Unit, is_listed: bool) -> Unknown | None:
    """Why a star import of this file may bind more than we know."""
    module = unit.module
    if module.location.stub and not unit.is_stub:
        return None
    is_served = is_listed and served_names(unit) != NOTHING
    if unit.problem or is_served or not written_names(unit).is_finite:
        return Unknown(f"{module.name} computes names as it loads", module.top)
    return modules.starred(unit).doubt


@remembered(NOTHING)
def served_names(unit: Unit) -> Spelling:
    if "__getattr__" not in unit.surface["names"]:
        return NOTHING
    return spellings.served(modules.value_in(unit, "__getattr__"))


@remembered(NOTHING)
def written_names(unit: Unit) -> Spelling:
    """The names that a file adds to its own module other than by assigning to them."""
    surface, scope = unit.surface, Scope(unit)
    parts = [
        spellings.spelling(names, scope)
        for owner, names in surface["writes"]
        if _is_own(owner, unit)
    ]
    stored = [
        n for n, stores in surface["stores"].items() if any(_is_own(o, unit) for o, _ in stores)
    ]
    parts += [
        _set_by(f, at, scope, True) for f, at, given in surface["handed"] if given == ["module"]
    ]
    return spellings.merge([*parts, Spelling(frozenset(stored))])


def _is_own(owner: Path, unit: Unit) -> bool:
    if owner[0] == "global":
        return ["module"] in unit.surface["names"].get(owner[1], ())
    return owner == ["module"]


def _set_by(function: Path, position: int, scope: Scope, trusting: bool = False) -> Spelling:
    """What a call may set on the object at that position. `trusting` spares unknown callees."""
    return spellings.merge(
        _set_on_argument(callee, position, trusting)
        for callee in arms(evaluation.evaluate(function, scope))
    )


def _set_on_argument(callee: Value, position: int, trusting: bool) -> Spelling:
    if isinstance(callee, Instance):
        callee = members.value_of(callee, "__call__")
    if not isinstance(callee, Function):
        is_harmless = trusting or callee == intrinsics.IDENTITY
        return NOTHING if is_harmless else ANYTHING
    facts, unit = callee.code.facts, callee.code.unit
    if unit.module.origin == STDLIB or unit.module.top == "typing_extensions":
        return NOTHING
    params = facts["params"][position + (callee.receiver is not None) :]
    if not params or params[0][1] >= REST or unit.is_stub:
        return NOTHING if trusting else ANYTHING
    param = params[0][0]
    keeps_it = facts.get("result", ["unknown"])[:2] == ["param", param]
    if not trusting and (not keeps_it or param in facts.get("shares", ())):
        return ANYTHING
    written = facts.get("writes", {}).get(param, ["union"])
    return spellings.spelling(written, Scope(unit, callee.receiver, {}, callee.closure))


def of_class(owner: Instance | ClassObject, name: str) -> Answer | None:
    """For a name that no class in the lineage defines."""
    serves_data = False
    for cls in classes.lineage(owner.cls):
        module = cls.unit.module
        if doubt := structural_doubt(cls):
            return doubt
        added = _added_to(cls)
        if library_facts.lists("serves-data", classes.key_of(cls)):
            added = Spelling(added.words)  # What it computes is data too.
        if answer := _made(added, name, f"{cls.name} is given names as it runs", module):
            return answer
        if isinstance(owner, Instance) and (answer := _by_instances(owner, cls, name)):
            if not isinstance(answer, Absent):
                return answer
            serves_data |= answer.unless_read
        serves_data |= isinstance(owner, Instance) and _kept_state(cls).admits(name)
    return Absent((owner,), unless_read=True) if serves_data else None


@remembered(NOTHING)
def _kept_state(cls: Class) -> Spelling:
    """Names under which a library's methods store data on an instance: fit to read, not to call."""
    if cls.origin in (PROJECT, STDLIB) or library_facts.lists("serves-data", classes.key_of(cls)):
        return NOTHING
    stored = (names for names, _, is_state in cls.facts.get("writes", ()) if is_state)
    return spellings.spelling(["union", *stored], Scope(cls.unit))


def _by_instances(owner: Instance, cls: Class, name: str) -> Answer | None:
    module = cls.unit.module
    key = classes.key_of(cls)
    if library_facts.lists("open", key):
        return Unknown(f"other code adds attributes to {cls.name}", module.top)
    for hook in _HOOKS:
        if hook not in cls.facts["names"] or cls.dotted == "builtins.object":
            continue
        if library_facts.lists("serves-data", key):
            return Absent((owner,), unless_read=records.takes_extra_fields(owner.cls))
        function = members.own_value(cls, hook, owner)
        served = spellings.served(function)
        if answer := _made(served, name, f"{cls.name} has a {hook}", module):
            return answer
    return None


@remembered()
def structural_doubt(cls: Class) -> Unknown | None:
    """Why this class, its bases aside, may be quite different from its definition."""
    top = cls.unit.module.top
    if doubt := classes.bases(cls).doubt:
        return doubt
    if _made_with_the_class(cls) == ANYTHING:
        return Unknown(f"{cls.name} has a decorator or metaclass that cannot be read", top)
    return None


def doubt_about_constructor(cls: Class) -> Unknown | None:
    made = _made_with_the_class(cls)
    if made.admits("__init__") or made.admits("__new__"):
        return Unknown(
            f"{cls.name} has a decorator or metaclass that cannot be read", cls.unit.module.top
        )
    return None


@remembered(NOTHING)
def _made_with_the_class(cls: Class) -> Spelling:
    """What its decorators, its metaclass and its `__init_subclass__` add."""
    if cls.unit.is_stub or cls.origin == STDLIB:
        return NOTHING
    scope = Scope(cls.unit)
    decorators = [d for d in cls.facts.get("decorators", ()) if not records.is_maker(d, scope)]
    parts = [_set_by(decorator, 0, scope) for decorator in decorators]
    if "metaclass" in cls.facts.get("keywords", ()):
        parts.append(_by_metaclass(evaluation.evaluate(cls.facts["keywords"]["metaclass"], scope)))
    for path in cls.facts["names"].get("__init_subclass__", ()):
        if path[0] != "function" or path[1]["params"][0][0] in path[1].get("shares", ()):
            parts.append(ANYTHING)
    return ANYTHING if ANYTHING in parts else spellings.merge(parts)


def _by_metaclass(metaclass: Value) -> Spelling:
    if not isinstance(metaclass, ClassObject):
        return ANYTHING
    if records.is_transform(metaclass):
        return NOTHING if metaclass.cls.unit.module.top == "pydantic" else ANYTHING
    words: set[str] = set()
    for cls in classes.lineage(metaclass.cls):
        if cls.origin == STDLIB:
            continue
        hooks = [path for hook in _CREATION_HOOKS for path in cls.facts["names"].get(hook, ())]
        if cls.unit.is_stub and not classes.twins(cls) and hooks:
            return ANYTHING
        if (
            classes.bases(cls).doubt
            or "writes" in cls.facts
            or any(_meddles(hook) for hook in hooks)
        ):
            return ANYTHING
        words.update(cls.facts.get("attributes", ()), cls.unit.surface["stores"] if hooks else ())
    return Spelling(frozenset(words))


def _meddles(hook: Path) -> bool:
    return hook[0] != "function" or bool(hook[1].get("shares") or hook[1].get("writes"))


@remembered(NOTHING)
def _added_to(cls: Class) -> Spelling:
    """What the class's own methods and its module add to it under computed names."""
    unit, scope = cls.unit, Scope(cls.unit)
    parts = [_made_with_the_class(cls)]
    for names, method, is_state in cls.facts.get("writes", ()):
        if not method or _is_called(method, unit.module):
            written = spellings.spelling(names, scope)
            parts.append(Spelling(written.words) if is_state and cls.origin != PROJECT else written)
    for function, position, given in unit.surface["handed"]:
        if given == ["global", cls.qualname]:
            parts.append(_set_by(function, position, scope, True))
    for path in cls.facts["names"].get("__slots__", ()):
        parts.append(Spelling(spellings.spelling(["iter", path], scope).words))
    whole = spellings.merge(parts)
    # The stubs of the standard library say themselves which classes take any name.
    return Spelling(whole.words) if cls.origin == STDLIB and unit.module.location.stub else whole


def _is_called(method: str, home: Module) -> bool:
    """Files that define such a method mention it only in its documentation, or to extend it."""
    ask = home.world.outline
    return any(
        set(ask(group, "having", "mentioned", method))
        - set(ask(group, "having", "defined", method))
        for group in dict.fromkeys(["project", *home.groups])
    )


@remembered(False)
def is_plain(cls: Class) -> bool:
    """Whether the values in the class's body stay what they are."""
    return not any(
        structural_doubt(one) or (one.origin != STDLIB and records.kind_of(one))
        for one in classes.mro(cls)
    )
