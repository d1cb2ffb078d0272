"""What to write in place of a name that is not there, drawn from what is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flake8_apiverify import library_facts
from flake8_apiverify.findings import Repair
from flake8_apiverify.resolver import classes, imports, members, modules
from flake8_apiverify.resolver.values import ClassObject, Found, Function, Instance, Value
from flake8_apiverify.resolver.world import Module
from flake8_apiverify.rules import likeness, wording
from flake8_apiverify.sources.finder import PROJECT, STDLIB

_MOST_FILES = 30


class Suggestion(NamedTuple):
    """Its fields are those of a finding."""

    suggestion: str = ""
    nearest: tuple[str, ...] = ()
    repair: Repair | None = None
    signature: str = ""


def among(name: str, candidates: Iterable[str], habits: str) -> Suggestion:
    """`habits` names the table of what people write who come from other languages and libraries."""
    known = set(candidates)
    matches = likeness.nearest(name, known)
    names = [match.name for match in matches]
    if likeness.is_clear(matches) and matches[0].score > 0.98:
        return Suggestion(f"did you mean {names[0]!r}?", tuple(names), Repair(names[0]))
    for usual in library_facts.row(habits, name.lower().replace("_", "")) or ():
        if usual in known:
            if idiom := library_facts.row("idioms", usual):
                return Suggestion(f"use {idiom}", tuple(names))
            return Suggestion(f"did you mean {usual!r}?", tuple(dict.fromkeys([usual, *names])))
    if not names:
        return Suggestion()
    repair = Repair(names[0]) if likeness.is_clear(matches) else None
    return Suggestion(f"did you mean {names[0]!r}?", tuple(names), repair)


def for_member(owner: Value, name: str, modules_only: bool = False) -> Suggestion:
    if modules_only and isinstance(owner, Module):
        return among(name, owner.children(), "habits")
    near = among(name, _names_of(owner), "habits")
    if not near.repair and (home := _elsewhere(owner, name)):
        repair = Repair(name, home.name) if isinstance(owner, Module) else None
        signature = wording.signature_text(members.value_of(home, name))
        return Suggestion(f"it is in {home.name!r}", near.nearest, repair, signature)
    if not near.nearest:
        return near
    return near._replace(signature=wording.signature_text(members.value_of(owner, near.nearest[0])))


def _names_of(owner: Value) -> set[str]:
    if isinstance(owner, (Instance, ClassObject)):
        return classes.names_of(owner.cls)
    if not isinstance(owner, Module):
        return set()
    # What a module imports for its own use is there, but nobody means it.
    borrowed = {
        name
        for unit in modules.units(owner)
        for name, (path, *_) in unit.surface["names"].items()
        if path[0] == "import" and path[1] == name
    }
    return modules.names_of(owner) - borrowed


def _elsewhere(owner: Value, name: str) -> Module | None:
    """The public module nearby that has the very name."""
    home = wording.home_of(owner)
    if home is None:
        return None
    if not isinstance(owner, Module):
        # As in `from datetime import datetime`, and then `datetime.timedelta`.
        is_namesake = (
            isinstance(owner, (ClassObject, Function)) and wording.name_of(owner) == home.top
        )
        top = imports.follow(next(modules.units(home)), home.top, 0) if is_namesake else None
        return (
            top
            if isinstance(top, Module) and isinstance(modules.member(top, name), Found)
            else None
        )
    found = {m for m in _modules_defining(home, name) if m is not home and _offers(m, name)}
    return min(found, key=lambda m: (m.top != home.top, m.name.count("."), m.name), default=None)


def _offers(module: Module, name: str) -> bool:
    is_public = not any(
        part.startswith("_") or part in ("tests", "test") for part in module.name.split(".")
    )
    return is_public and isinstance(modules.member(module, name), Found)


def _modules_defining(home: Module, name: str) -> Iterator[Module]:
    """Those that define or re-export it, and the packages above them."""
    world = home.world
    start = next(modules.units(home), None)
    if start is None:
        return
    for group in home.groups:
        like = None if home.origin == PROJECT else home
        paths = world.outline(group, "having", "defined", name)
        for path in sorted(paths, key=len)[:_MOST_FILES]:
            unit = imports.module_of_file(world, path, like)
            definitions = unit.surface["names"].get(name, ()) if unit else ()
            if not unit or not definitions:
                continue
            if (
                home.origin == STDLIB
                and unit.module.top != home.top
                and not _is_distinctive(name, paths)
            ):
                continue
            parts = unit.module.name.split(".")
            above = (imports.follow(unit, ".".join(parts[:n]), 0) for n in range(1, len(parts)))
            yield from (module for module in (*above, unit.module) if isinstance(module, Module))


def _is_distinctive(name: str, files: list[str]) -> bool:
    """Across the whole standard library, only a rare name is likely to be the one meant."""
    return len(files) <= 2 and len(name) > 4
