"""A class that lost most of its fields or of its methods."""

from __future__ import annotations

from collections.abc import Iterator

from flake8_apiverify.guard.change import FileChange
from flake8_apiverify.guard.model import Loss, listed
from flake8_apiverify.guard.outline import Definition, Outline

_LEAST_LOST = 2


def lost_members(file: FileChange) -> Iterator[Loss]:
    for scope, old in file.old.definitions.items():
        if not old.is_class:
            continue
        new = file.new.definitions.get(scope) or _under_new_name(old, file)
        if not new or not new.is_class or old.members <= new.members:
            continue
        methods = {name for name, child in old.children.items() if not child.is_class}
        # Attributes set on `self` are the fields of a class that declares few or none.
        groups = [("fields", old.fields), ("fields", old.fields | old.attributes)]
        found = [_loss(file, old, new, *group) for group in [*groups, ("methods", methods)]]
        yield from filter(None, [found[0] or found[1], found[2]])


def _under_new_name(old: Definition, file: FileChange) -> Definition | None:
    new = file.new.definitions.get(tuple(file.renames.get(name, name) for name in old.scope))
    return new if new and (new.members & old.members) - {"__init__"} else None


def _loss(
    file: FileChange, old: Definition, new: Definition, noun: str, names: set[str]
) -> Loss | None:
    missing = names - new.members
    if not _is_most(missing, names):
        return None
    missing -= _newly_inherited(old, new, file.new)
    lost = {name for name in missing if not _lives_on(name, old, new, file)}
    if not _is_most(lost, names):
        return None
    message = (
        f"class '{'.'.join(new.scope)}' lost {len(lost)} of its {len(names)} {noun}: "
        f"{listed(sorted(lost))}"
    )
    return Loss(file.path, new.line, "members", message, f"put those {noun} back")


def _is_most(part: set[str], whole: set[str]) -> bool:
    return len(part) >= _LEAST_LOST and 2 * len(part) > len(whole)


def _lives_on(name: str, old: Definition, new: Definition, file: FileChange) -> bool:
    spellings = {name, name.lstrip("_"), f"_{name}"}
    if not spellings.isdisjoint(file.change.new_names):
        return True
    if name in old.children:
        return file.change.has_successor(old.children[name])
    return file.renames.get(name) in new.members


def _newly_inherited(old: Definition, new: Definition, outline: Outline) -> set[str]:
    """What the class gets from a base in the same file that it names for the first time."""
    names: set[str] = set()
    for base in set(new.bases) - set(old.bases):
        if parent := outline.definitions.get((base,)):
            names |= parent.members
    return names
