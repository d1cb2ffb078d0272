"""A class that lost most of its fields or of its methods."""

from __future__ import annotations

from collections.abc import Iterator

from flake8_apiverify.guard.change import FileChange
from flake8_apiverify.guard.model import Loss, listed
from flake8_apiverify.guard.outline import Definition

#: Fewer than this are ordinary upkeep. Attributes set on `self` come and go more freely.
_LEAST_DECLARED, _LEAST_SET = 2, 3


def lost_members(file: FileChange) -> Iterator[Loss]:
    for scope, old in file.old.definitions.items():
        new = old.is_class and (file.new.definitions.get(scope) or _under_new_name(old, file))
        if new and new.is_class:
            yield from _Class(file, old, new).losses()


def _under_new_name(old: Definition, file: FileChange) -> Definition | None:
    new = file.new.definitions.get(tuple(file.renames.get(name, name) for name in old.scope))
    return new if new and (new.members & old.members) - {"__init__"} else None


class _Class:
    def __init__(self, file: FileChange, old: Definition, new: Definition) -> None:
        self.file, self.old, self.new = file, old, new

    def losses(self) -> Iterator[Loss]:
        old, new = self.old, self.new
        # A dataclass field is lost even if some method still assigns to it.
        declared = new.members - (old.attributes - new.fields - new.children.keys())
        methods = {name for name, child in old.children.items() if not child.is_class}
        found = [
            self._loss("fields", old.fields, declared, _LEAST_DECLARED)
            or self._loss("fields", old.fields | old.attributes, new.members, _LEAST_SET),
            self._loss("methods", methods, declared, _LEAST_DECLARED),
        ]
        return filter(None, found)

    def _loss(self, noun: str, had: set[str], has: set[str], least: int) -> Loss | None:
        least = max(least, len(had) // 2 + 1)
        if len(had - has) < least:
            return None
        lost = sorted(name for name in had - has if not self._lives_on(name))
        if len(lost) < least:
            return None
        name = ".".join(self.new.scope)
        message = f"class '{name}' lost {len(lost)} of its {len(had)} {noun}: {listed(lost)}"
        return Loss(self.file.path, self.new.line, "members", message, f"put those {noun} back")

    def _lives_on(self, name: str) -> bool:
        change = self.file.change
        if self._is_newly_inherited(name) or change.new_names & {name, name.strip("_"), f"_{name}"}:
            return True
        if name in self.old.children:
            return change.has_successor(self.old.children[name])
        return self.file.renames.get(name) in self.new.members

    def _is_newly_inherited(self, name: str) -> bool:
        """A new base from another file may supply anything."""
        bases = set(self.new.bases) - set(self.old.bases) - set(self.file.renames.values())
        parents = [self.file.new.definitions.get((base,)) for base in bases]
        return any(not parent or name in parent.members for parent in parents)
