"""Gives each use in a file its verdict."""

from __future__ import annotations

from collections.abc import Iterator

from flake8_apiverify import library_facts
from flake8_apiverify.history import Change
from flake8_apiverify.paths import Path
from flake8_apiverify.resolver import (
    calls,
    evaluation,
    members,
    modules,
    privacy,
    relatives,
    signatures,
    special_methods,
    strings,
    symbols,
)
from flake8_apiverify.resolver.guards import Guards
from flake8_apiverify.resolver.imported import judge_import
from flake8_apiverify.resolver.signatures import Accepted, Refused
from flake8_apiverify.resolver.symbols import Symbols
from flake8_apiverify.resolver.values import (
    SETTLES,
    UNKNOWN,
    Absent,
    Found,
    Scope,
    Super,
    Unknown,
    Value,
)
from flake8_apiverify.resolver.verdicts import EXPECTED, Misnamed, Private, Verdict
from flake8_apiverify.resolver.world import Module, Unit
from flake8_apiverify.sources.finder import PROJECT, STDLIB
from flake8_apiverify.uses import BAD_CALL, MISSING_IMPORT, MISSING_NAME, Reading, Use

_FUEL = 2_000_000
_LONGEST_CHAIN = 40
_FOLLOWED = frozenset(
    {"attr", "call", "index", "iter", "unpack", "enter", "await", "changed", "tested"}
)
_REDEFINED = Unknown("the object comes from an attribute that other code defines otherwise")
_TOO_TANGLED = Unknown("following it takes too many steps")


class Judge:
    def __init__(self, unit: Unit, reading: Reading) -> None:
        self.unit = unit
        self.world = unit.world
        self.slots = reading["slots"]
        self.scope = Scope(unit)
        self.scope.slot = self._slot
        self.scope.patched = frozenset(reading["patched"])
        self.guards = Guards(reading, self.scope)
        self._reassigned = {int(slot): paths for slot, paths in reading["reassigned"].items()}
        self._uses = reading["uses"]
        self._keys: list[tuple[Judge, int]] = []
        self._checks_age = self.world.target < self.world.project.python

    def verdicts(self) -> Iterator[Verdict]:
        for fields in self._uses:
            use = Use(*fields)
            self.refuel()
            try:
                yield from list(self.judge(use))
            except (evaluation.OutOfFuel, RecursionError):
                yield Verdict(use, "", None, _TOO_TANGLED)

    def dotted(self, text: str) -> Verdict:
        """The verdict on a dotted name that starts at a module or at a built-in name."""
        self.refuel()
        names = text.split(".")
        use = Use("method", 1, 1, -1, ["import", names[0], 0], None)
        if modules.standard(self.world, "builtins", names[0]) != UNKNOWN:
            names.insert(0, "builtins")
        top = next(judge_import(self, use, names[0], 0))
        return strings.descend(self, top, names[1:])

    def refuel(self) -> None:
        self.world.fuel = _FUEL

    def close(self) -> None:
        """Forget the values of this file's slots, which no other file can ask for."""
        self.world.ledger.forget(self._keys)
        self.scope.slot = None

    def _slot(self, number: int) -> Value:
        return self.world.ledger.remember((self, number), self._evaluate, (number,), SETTLES)

    def _evaluate(self, number: int) -> Value:
        self._keys.append((self, number))
        path = self.slots[number]
        if others := self._reassigned.get(number):
            path = ["union", path, *others]
        return evaluation.evaluate(path, self.scope)

    def value(self, path: Path) -> Value:
        return evaluation.evaluate(path, self.scope)

    def judge(self, use: Use) -> Iterator[Verdict]:
        if use.kind == "import":
            yield from judge_import(self, use, use.path[1], use.path[2])
        elif use.kind == "special":
            if meant := special_methods.meant_by(use.detail, self.value(use.path), self.unit):
                yield Verdict(use, use.detail, self.value(use.path), Misnamed(meant))
        elif use.kind == "call":
            yield from self._call(use, self.slots[use.path[1]])
        elif use.kind == "string":
            yield from strings.judge(self, use, self.slots[use.path[1]])
        else:
            _, subject, name = self.slots[use.path[1]]
            yield self.name(use, self.value(subject), name, subject)
        if use.path[0] == "slot":
            self.value(use.path)  # In order, so that a long chain never recurses deeply.

    def name(self, use: Use, owner: Value, name: str, subject: Path | None = None) -> Verdict:
        """The verdict on one name of a value."""
        answer = members.member(owner, name)
        if type(answer) is Found:
            return self._found(Verdict(use, name, owner, answer), answer, subject)
        if type(owner) is Unknown:
            return Verdict(use, name, owner, answer)
        known = symbols.explain_absence(symbols.of_member(owner, name))
        for one in answer.owners if isinstance(answer, Absent) else ():
            if excuse := relatives.excuse(
                one,
                name,
                self.unit,
                was_removed=bool(known and known[1].kind == "removed"),
                is_called=use.kind == "method",
            ):
                return Verdict(use, name, owner, excuse)
        if isinstance(answer, Absent) and self._rests_on_a_guess(subject):
            return Verdict(use, name, owner, _REDEFINED)
        # A known removal refutes a name even where the namespace is open.
        if isinstance(answer, Unknown):
            answer = Absent((owner,)) if known and known[1].is_certain else answer
        elif answer.unless_read and use.kind != "method" and not (known and known[1].is_certain):
            answer = Unknown("the object serves its data by name")
        verdict = Verdict(use, name, owner, answer)
        return self.unless_expected(verdict, known, subject) if type(answer) is Absent else verdict

    def _found(self, verdict: Verdict, found: Found, subject: Path | None) -> Verdict:
        use, name, owner = verdict[:3]
        assert owner is not None
        home = found.unit.module if found.unit else owner
        if not isinstance(home, Module) or home.origin == PROJECT:
            return verdict
        if name[0] == "_" and privacy.is_private(name, owner, found, home, self._is_own(subject)):
            return self.unless_expected(verdict._replace(answer=Private(found)), None, subject)
        if isinstance(owner, Module) and library_facts.lists("shims", f"{owner.name}.{name}"):
            if known := symbols.explain_absence(symbols.of_member(owner, name)):
                return self.unless_expected(
                    verdict._replace(answer=Absent((owner,))), known, subject
                )
        if self._checks_age and home.origin == STDLIB:
            return self.unless_too_new(verdict, symbols.of_member(owner, name), subject)
        return verdict

    def _rests_on_a_guess(self, subject: Path | None) -> bool:
        """Whether the value comes by way of an attribute that other code defines otherwise."""
        pending, seen = [subject] if subject else [], set()
        while pending and len(seen) < _LONGEST_CHAIN:
            path = pending.pop()
            if path[0] == "slot" and path[1] not in seen:
                seen.add(path[1])
                pending.append(self.slots[path[1]])
            elif path[0] == "attr" and relatives.is_redefined(
                self.value(path[1]), path[2], self.unit
            ):
                return True
            elif path[0] == "variable" and relatives.is_redefined(
                self.unit.module, path[1], self.unit
            ):
                return True
            elif path[0] in ("union", "or", "and", "variable"):
                pending += path[2 if path[0] == "variable" else 1 :]
            elif path[0] in _FOLLOWED:
                pending.append(path[1])
        return False

    def _is_own(self, subject: Path | None) -> bool:
        """Whether the expression is `self`, `cls` or `super()`."""
        while subject and subject[0] in ("slot", "union", "changed", "tested") and subject[1:]:
            subject = self.slots[subject[1]] if subject[0] == "slot" else subject[1]
        return bool(subject and subject[0] in ("self", "cls", "super"))

    def unless_too_new(
        self, verdict: Verdict, keys: Symbols, subject: Path | None = None
    ) -> Verdict:
        known = self._checks_age and symbols.too_new(keys)
        if not known or self.guards.consider_versions(verdict.use.guard):
            return verdict
        judged = self.unless_expected(verdict, known, subject)
        return verdict if judged.answer is EXPECTED else judged

    def unless_expected(
        self, verdict: Verdict, known: tuple[Module, Change] | None, subject: Path | None = None
    ) -> Verdict:
        use = verdict.use
        is_standard = not known and _is_standard(verdict.owner)
        if self.guards.expect(use.guard, _FAILURES[use.kind], verdict.name, subject, is_standard):
            return verdict._replace(answer=EXPECTED)
        if known is None:
            return verdict
        # A base class that lacks a hook never calls the override that extends it.
        owner = verdict.owner
        is_hook = isinstance(owner, Super) and verdict.name in owner.after.facts["names"]
        if known[1].kind == "added" and (is_hook or self.guards.is_lazy(use.guard)):
            return verdict._replace(answer=EXPECTED)
        return verdict._replace(changed_in=known[0], change=known[1])

    def _call(self, use: Use, call: Path) -> Iterator[Verdict]:
        callee = self.value(call[1])
        if type(callee) is Unknown:
            yield Verdict(use, "", callee, callee)
            return
        arguments = calls.arguments_of(call, self.scope)
        outcome = signatures.check(callee, arguments)
        if isinstance(outcome, Refused):
            is_guess = self._rests_on_a_guess(call[1])
            outcome = (
                _REDEFINED
                if is_guess
                else relatives.excuse_for_call(callee, arguments, self.unit) or outcome
            )
        places = {name: place for (name, _), place in zip(call[3], use.detail, strict=True) if name}

        def at(keyword: str) -> Use:
            return use._replace(line=places[keyword][0], column=places[keyword][1])

        if isinstance(outcome, Refused) and outcome.binding.unknown:
            for keyword in outcome.binding.unknown:
                known = symbols.explain_absence(symbols.of_keyword(callee, keyword))
                yield self.unless_expected(Verdict(at(keyword), keyword, callee, outcome), known)
        elif isinstance(outcome, Refused):
            yield self.unless_expected(Verdict(use, "", callee, outcome), None)
        else:
            verdict = Verdict(use, "", callee, outcome)
            if (
                self._checks_age
                and isinstance(outcome, Accepted)
                and outcome.signature.unit.module.origin == STDLIB
            ):
                for keyword in places:
                    judged = self.unless_too_new(
                        Verdict(at(keyword), keyword, callee, outcome),
                        symbols.of_keyword(callee, keyword),
                    )
                    verdict = judged if judged.change and not verdict.change else verdict
            yield verdict


def _is_standard(owner: Value | None) -> bool:
    return isinstance(owner, Module) and owner.origin == STDLIB


_FAILURES = {
    "import": MISSING_IMPORT,
    "from": MISSING_IMPORT,
    "read": MISSING_NAME,
    "method": MISSING_NAME,
    "string": MISSING_NAME | MISSING_IMPORT,
    "call": BAD_CALL,
}
