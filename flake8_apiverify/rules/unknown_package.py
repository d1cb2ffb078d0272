"""API002: an import that nothing supplies, or of a package that imitates another."""

from __future__ import annotations

from flake8_apiverify.findings import Finding, Status
from flake8_apiverify.packages import Suspicion
from flake8_apiverify.resolver.judge import Judge
from flake8_apiverify.resolver.verdicts import Verdict


def unknown_package(verdict: Verdict, judge: Judge) -> Finding | None:
    suspicion = verdict.answer
    if not isinstance(suspicion, Suspicion):
        return None
    use = verdict.use
    return Finding(
        "",
        use.line,
        use.column,
        "API002",
        verdict.name,
        Status.NOT_FOUND_IN_TARGET_VERSION,
        suspicion.message,
        suspicion.scope,
        suspicion.evidence,
        suspicion.suggestion,
        suspicion.chain,
        nearest=(suspicion.meant,) if suspicion.meant else (),
    )
