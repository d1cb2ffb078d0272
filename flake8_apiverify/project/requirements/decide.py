"""Settles what the files say about one distribution."""

from __future__ import annotations

from flake8_apiverify.project.requirements.model import Required
from flake8_apiverify.project.requirements.reading import Entry, Role
from flake8_apiverify.project.requirements.versions import fits, satisfiable

_REQUIRING = (Role.LOCK, Role.MAIN, Role.OPTIONAL)


def decide(key: str, mentions: list[Entry], installed: str) -> Required | None:
    """None if the mentions require nothing. Their files are named as they should be shown."""
    requiring = [one for one in mentions if one.role in _REQUIRING]
    if not requiring:
        return None
    applies = any(one.applies for one in requiring)
    relevant = [one for one in mentions if one.applies or not applies]
    deciding, binding = _deciding(relevant, installed)
    specifier = _joined(deciding)
    decider = min(deciding, key=lambda one: (not _is_pin(one), not one.specifier))
    conflict = _conflict(deciding + binding)
    return Required(
        name=requiring[0].name,
        key=key,
        specifier=specifier if not _is_pin(decider) or conflict else decider.specifier,
        extras=tuple(sorted({extra for one in relevant for extra in one.extras})),
        decided_by=decider.file,
        locked=decider.role is Role.LOCK,
        hashes=tuple(dict.fromkeys(digest for one in deciding for digest in one.hashes)),
        from_index=all(one.from_index for one in deciding),
        index=next((one.index for one in deciding + relevant if one.index), ""),
        conflict=conflict,
        applies=applies,
        judged=(installed, bool(installed) and fits(installed, specifier)),
    )


def _deciding(entries: list[Entry], installed: str) -> tuple[list[Entry], list[Entry]]:
    """The entries that give the version, and others that it must also satisfy."""
    by_role = {role: [one for one in entries if one.role is role] for role in Role}
    main = by_role[Role.OVERRIDE] or by_role[Role.MAIN]
    if locks := by_role[Role.LOCK]:
        # One lock holds several versions when its extras exclude each other.
        single = len({one.file for one in locks}) == 1
        return (_fitting(locks, installed) if single else locks), main
    return (main or _fitting(by_role[Role.OPTIONAL], installed)) + by_role[Role.CONSTRAINT], []


def _fitting(alternatives: list[Entry], installed: str) -> list[Entry]:
    """Those that the installed version shows to have been chosen, else all."""
    chosen = [one for one in alternatives if installed and fits(installed, one.specifier)]
    return chosen or alternatives


def _is_pin(entry: Entry) -> bool:
    return entry.specifier.startswith("==") and not set(entry.specifier) & set(",*")


def _joined(entries: list[Entry]) -> str:
    clauses = (clause for one in entries for clause in one.specifier.split(",") if clause)
    return ",".join(sorted(set(clauses), key=lambda clause: (clause[0] != ">", clause)))


def _conflict(entries: list[Entry]) -> str:
    wishes = dict.fromkeys(f"{one.file} wants {one.specifier}" for one in entries if one.specifier)
    return " but ".join(wishes) if len(wishes) > 1 and not satisfiable(_joined(entries)) else ""
