"""API003: a module, name or keyword that an earlier version had."""

from __future__ import annotations

from flake8_apiverify.findings import Finding, Status
from flake8_apiverify.history import Change
from flake8_apiverify.resolver.judge import Judge
from flake8_apiverify.resolver.outcomes import Refused
from flake8_apiverify.resolver.verdicts import Verdict
from flake8_apiverify.resolver.world import Module
from flake8_apiverify.rules import suggestions, wording
from flake8_apiverify.rules.evidence import finding
from flake8_apiverify.rules.unknown_argument import for_keyword


def removed_api(verdict: Verdict, judge: Judge) -> Finding | None:
    change, home = verdict.change, verdict.changed_in
    if not change or not home or change.kind != "removed":
        return None
    release = home.release
    message = f"{claim(verdict, change, home)} (checked {release.version})"
    return finding(
        verdict, judge, "API003", Status.REMOVED_API, message, **advice_for(verdict)._asdict()
    )


def claim(verdict: Verdict, change: Change, home: Module) -> str:
    """As in "'DataFrame.append' was removed in pandas 2.0"."""
    when = "in" if change.is_exact else "in or before"
    return f"{subject_of(verdict)} was {change.kind} {when} {home.release.name} {change.version}"


def subject_of(verdict: Verdict) -> str:
    owner = wording.name_of(wording.owner_of(verdict))
    if verdict.use.kind == "call":
        return f"the argument {verdict.name!r} of {owner}()"
    return repr(f"{owner}.{verdict.name}" if owner else verdict.name)


def advice_for(verdict: Verdict) -> suggestions.Suggestion:
    """What history advises, or else what is there now."""
    change, owner = verdict.change, wording.owner_of(verdict)
    advice = suggestions.Suggestion()
    if isinstance(verdict.answer, Refused):
        advice = for_keyword(verdict.name, verdict.answer)
    elif owner is not None:
        advice = suggestions.for_member(owner, verdict.name, verdict.use.kind == "import")
    if not change or not change.advice:
        return advice
    signature = advice.signature if isinstance(verdict.answer, Refused) else ""
    return advice._replace(suggestion=change.advice, repair=change.repair, signature=signature)
