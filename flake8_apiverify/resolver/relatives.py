"""A second look before a name is refuted: a subclass may have it, or other code may assign it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from flake8_apiverify.resolver import (
    classes,
    construction,
    dynamics,
    evaluation,
    imports,
    members,
    modules,
    signatures,
    spellings,
)
from flake8_apiverify.resolver.values import (
    Absent,
    Arguments,
    ClassObject,
    Found,
    Function,
    Instance,
    Scope,
    Super,
    Unknown,
    Value,
    arms,
)
from flake8_apiverify.resolver.world import Class, Module, Unit, World, remembered
from flake8_apiverify.sources.finder import PROJECT, STDLIB

#: A group of files, and one of the modules in it.
Neighbourhood = tuple[str, Module]


def excuse(
    owner: Value, name: str, user: Unit, was_removed: bool, is_called: bool
) -> Unknown | None:
    """Why the owner may have the name although its definition does not."""
    if isinstance(owner, Super):
        return _in_cooperating_class(owner, name, user)
    if isinstance(owner, (Instance, ClassObject)) and not owner.exact:
        if doubt := _in_subclass(owner, name, user, was_removed, is_called):
            return doubt
    may_be_mock = isinstance(owner, Function) or (isinstance(owner, Instance) and "_" in name)
    if may_be_mock and _is_mocks(name, user.world):
        return Unknown("the object may be a mock")
    return _assigned_elsewhere(owner, name, user, is_called=is_called)


def excuse_for_call(callee: Value, arguments: Arguments, user: Unit) -> Unknown | None:
    """Why the call may reach another function than the one that refuses its arguments."""
    for arm in arms(callee):
        owner = arm.receiver if isinstance(arm, Function) else arm
        if not isinstance(owner, (Instance, ClassObject)):
            continue
        if (
            "Protocol" in classes.bases(owner.cls).forms
            and owner.cls.origin != STDLIB
            and not owner.exact
        ):
            return Unknown(f"any class can stand for {owner.cls.name}, with parameters of its own")
        name = (arm.wrapped or arm).code.name if isinstance(arm, Function) else ""
        if name and _assigned_elsewhere(owner, name, user, by_anyone=False):
            return Unknown("other code replaces the method")
        hook = name or ("__call__" if isinstance(arm, Instance) else "__init__")
        chooser = not name and construction.holder_of(owner.cls, "__new__")
        may_differ = not owner.exact or (chooser and chooser.origin != STDLIB)
        for heir in heirs(owner.cls, hook, user) if may_differ else ():
            other: Value = owner._replace(cls=heir, arguments=(), exact=True)
            outcome = signatures.check(_in_place_of(arm, other, name), arguments)
            if not isinstance(outcome, signatures.Refused):
                return Unknown(f"the subclass {heir.name} may take those arguments")
    return None


def _in_place_of(callee: Value, receiver: Value, name: str) -> Value:
    """What the same call reaches on a receiver of another class."""
    if not isinstance(callee, Function) or not isinstance(receiver, (Instance, ClassObject)):
        return receiver
    return members.value_of(Super(callee.after, receiver) if callee.after else receiver, name)


def is_redefined(owner: Value, name: str, user: Unit) -> bool:
    """Whether the project gives another value to an attribute that no annotation bounds."""
    found = members.member(owner, name)
    if (
        not isinstance(owner, (Instance, ClassObject, Module))
        or not isinstance(found, Found)
        or not found.unit
    ):
        return False
    paths = (
        classes.definitions(found.holder, name)
        if found.holder
        else found.unit.surface["names"].get(name, ())
    )
    if any(
        p[0] in ("declared", "type", "class") or (p[0] == "function" and "returns" in p[1])
        for p in paths
    ):
        return False
    if not isinstance(owner, Module) and not owner.exact:
        subclasses = _heirs(owner.cls, "project", None, "")
        inherited = set(classes.mro(owner.cls))
        others = (cls for heir in subclasses for cls in classes.mro(heir) if cls not in inherited)
        if any(classes.definitions(cls, name) for cls in others):
            return True
    stores = (
        evaluation.evaluate(target, Scope(unit))
        for unit in _units(user.world, "project", user.module, "stored", [name])
        for target, _ in unit.surface["stores"].get(name, ())
    )
    return any(_may_be(target, owner, not isinstance(owner, Module)) for target in stores)


def _is_mocks(name: str, world: World) -> bool:
    mock = modules.standard_class(world, "unittest.mock", "AsyncMock")
    return mock is not None and any(classes.definitions(cls, name) for cls in classes.mro(mock))


def _around(module: Module, user: Unit) -> list[Neighbourhood]:
    return list({"project": user.module, **dict.fromkeys(module.groups, module)}.items())


def imported_by(user: Unit) -> list[Neighbourhood]:
    """The packages that the file imports, which may extend others as they load."""
    found: dict[str, Module] = {}
    for paths in user.surface["names"].values():
        for path in paths:
            statement = path[1] if path[0] == "attr" else path
            if statement[0] == "import" and not statement[2]:
                module = imports.follow(user, statement[1], 0)
                if isinstance(module, Module) and module.origin not in (PROJECT, STDLIB):
                    found.update((group, module) for group in module.groups if group not in found)
    return list(found.items())


def heirs(cls: Class, name: str, user: Unit) -> Iterator[Class]:
    """Its subclasses in the project, and those in its own or an imported release that may have the name."""
    home = cls.unit.module
    for group, like in dict(
        [*(imported_by(user) if home.name != "builtins" else ()), *_around(home, user)]
    ).items():
        yield from _heirs(
            cls, group, like if group != "project" else None, "" if group == "project" else name
        )


@remembered(())
def _heirs(cls: Class, group: str, like: Module | None, name: str) -> tuple[Class, ...]:
    found = []
    wanted = {cls, *classes.twins(cls)}
    for path, heir_name in cls.world.outline(group, "heirs", cls.name, name):
        unit = imports.module_of_file(cls.world, path, like)
        for qualname in unit.surface["classes"] if unit else ():
            if unit and qualname.rpartition(".")[2] == heir_name:
                for heir in unit.classes(qualname):
                    if heir not in wanted and not wanted.isdisjoint(classes.lineage(heir)):
                        found.append(heir)
    return tuple(found)


def _in_subclass(
    owner: Instance | ClassObject, name: str, user: Unit, was_removed: bool, is_called: bool
) -> Unknown | None:
    cls = owner.cls
    top = cls.unit.module.top
    if cls.origin == PROJECT and _is_mixin(cls):
        return Unknown(f"{cls.name} is written to be mixed into another class")
    if classes.is_structural(cls):
        groups = [group for group, _ in (*_around(cls.unit.module, user), *imported_by(user))]
        if any(cls.world.outline(group, "having", "defined", name) for group in groups):
            return Unknown(f"any class can stand for {cls.name}, and some class has that name", top)
    for heir in heirs(cls, name, user):
        # Code that uses a removed member was written for the class, not for a subclass that kept it.
        if was_removed and heir.origin != PROJECT:
            continue
        answer = members.member(owner._replace(cls=heir, arguments=(), exact=True), name)
        # That one subclass of `dict` takes any name says nothing about every other `dict`.
        is_open = not isinstance(answer, Absent) or (answer.unless_read and not is_called)
        if isinstance(answer, Found) or (cls.origin == PROJECT and is_open):
            return Unknown(f"the subclass {heir.name} may have it", top)
    return None


def _is_mixin(cls: Class) -> bool:
    """By its name, or since it passes arguments to a `super()` that it does not have itself."""
    if "mixin" in cls.name.lower():
        return True
    methods = (
        path[1] for paths in cls.facts["names"].values() for path in paths if path[0] == "function"
    )
    calls = (call for facts in methods for call, _ in facts.get("forwarding", {}).get("calls", ()))
    return not classes.bases(cls).classes and any(
        call[1][:2] == ["attr", ["super", cls.qualname]] for call in calls
    )


def _in_cooperating_class(owner: Super, name: str, user: Unit) -> Unknown | None:
    for heir in heirs(owner.after, name, user):
        if not isinstance(members.member(Super(owner.after, Instance(heir)), name), Absent):
            return Unknown(f"{heir.name} puts another class after {owner.after.name}")
    return _assigned_elsewhere(owner.receiver, name, user)


def _assigned_elsewhere(
    owner: Value, name: str, user: Unit, by_anyone: bool = True, is_called: bool = False
) -> Unknown | None:
    world = user.world
    if isinstance(owner, (Instance, ClassObject)):
        lineage = [cls for cls in classes.lineage(owner.cls) if cls.dotted != "builtins.object"]
        if owner.cls.unit.module.name == "builtins" and not classes.inherits(
            owner.cls, "builtins.BaseException"
        ):
            return None
        homes = {cls.unit.module: None for cls in lineage}
        known_as = {cls.name for cls in lineage}
    else:
        assert isinstance(owner, (Module, Function))
        homes = {owner if isinstance(owner, Module) else owner.code.unit.module: None}
        known_as = {owner.name.rpartition(".")[2] if isinstance(owner, Module) else owner.code.name}
    near = {group: like for home in homes for group, like in _around(home, user)}
    # A library that makes subclasses with `type()` can give them the name too.
    is_base = (
        isinstance(owner, (Instance, ClassObject))
        and not owner.exact
        and owner.cls.origin == PROJECT
    )
    for group in (
        g for g, like in near.items() if g == "project" or (is_base and like.origin != STDLIB)
    ):
        if by_anyone and world.outline(group, "having", "registered", name):
            return Unknown("other code registers that name, or makes a class with it")
    for group, like in {**dict(imported_by(user)), **near}.items():
        own = [unit for home in homes for unit in modules.units(home)] if group == "project" else []
        for unit in (*own, *_units(world, group, like, "stored", [name])):
            for target, _ in unit.surface["stores"].get(name, ()):
                # An object of unknown class is seldom a module, unless it is called one.
                is_near = group in near and (not isinstance(owner, Module) or "mod" in repr(target))
                if _may_be(evaluation.evaluate(target, Scope(unit)), owner, by_anyone and is_near):
                    return Unknown(f"{unit.module.name} assigns it from outside")
        wanted = [""] if group == "project" else sorted(known_as) if group in near else []
        for unit in (*own, *_units(world, group, like, "set_upon", wanted)):
            for write in unit.surface["writes"]:
                if _may_write(write, unit, owner, name, by_anyone, is_called):
                    return Unknown(f"{unit.module.name} sets computed names on it")
    return None


def _may_write(
    write: list[Any], unit: Unit, owner: Value, name: str, by_anyone: bool, is_called: bool
) -> bool:
    target, names, is_data = write
    value = evaluation.evaluate(target, Scope(unit))
    is_own = unit.module.origin == PROJECT
    is_meant = _may_be(value, owner, False)
    # The project's helper may be handed anything, but then the name is spelt out somewhere.
    if target == ["module"] or not (is_meant or (is_own and isinstance(value, Unknown))):
        return False
    written = spellings.spelling(names, Scope(unit))
    if written != spellings.ANYTHING:
        return name in written.words or (is_meant and written.admits(name))
    # A library's `setattr(obj, name, value)` is plumbing for names that are there.
    if not by_anyone or not (is_own or target[0] == "global"):
        return False
    if not is_meant:
        is_ours = isinstance(owner, Instance) and owner.cls.origin == PROJECT
        return is_ours and bool(unit.world.outline("project", "having", "spelt", name))
    return not (is_data and is_called) or dynamics.is_spelt(name, unit.module)


def _units(world: World, group: str, like: Module, field: str, words: list[str]) -> Iterator[Unit]:
    for word in words:
        for path in world.outline(group, "having", field, word):
            if unit := imports.module_of_file(world, path, like if group != "project" else None):
                yield unit


def _may_be(target: Value, owner: Value, if_unknown: bool) -> bool:
    """Whether assigning to `target` may give `owner` the attribute."""
    for arm in arms(target):
        if isinstance(arm, (Instance, ClassObject)) and isinstance(owner, (Instance, ClassObject)):
            is_wide = arm.cls.dotted == "builtins.object"
            related = arm.cls in classes.lineage(owner.cls) or owner.cls in classes.lineage(arm.cls)
            if related and (if_unknown or not is_wide):
                return True
        elif isinstance(arm, Function) and isinstance(owner, Function):
            if arm.code.name == owner.code.name:
                return True
        elif arm is owner or (
            if_unknown and not isinstance(arm, (Module, Instance, ClassObject, Function))
        ):
            return True
    return False
