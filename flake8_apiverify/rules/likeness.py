"""Ranks real names by how likely each is what an invented one was meant to be."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

#: A slip of the keyboard, or the same words spelt in another style.
CLEAR = 0.9
_PLAUSIBLE = 0.5
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, at) for row, keys in enumerate(_KEYBOARD) for at, key in enumerate(keys)}


class Match(NamedTuple):
    score: float
    name: str


def nearest(name: str, candidates: Iterable[str], limit: int = 5) -> list[Match]:
    """The plausible candidates, best first. Private ones are offered only for a private name."""
    offered = (c for c in candidates if c != name and (name[0] == "_" or c[0] != "_"))
    matches = (Match(_score(name, candidate), candidate) for candidate in offered)
    plausible = [match for match in matches if match.score >= _PLAUSIBLE]
    return sorted(plausible, key=lambda match: (-match.score, len(match.name), match.name))[:limit]


def is_clear(matches: list[Match]) -> bool:
    """Whether the best match is near, and nearer than any other."""
    best = [match.score for match in matches[:2]] + [0, 0]
    return best[0] >= CLEAR and best[0] - best[1] > 0.005


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [name]


def _score(name: str, candidate: str) -> float:
    from rapidfuzz.distance import OSA, Indel

    given, real = _words(name), _words(candidate)
    bare, other = "".join(given), "".join(real)
    if OSA.distance(name, candidate, score_cutoff=1) == 1 and len(name) > 2:
        return 1.0 if bare == other else 0.93 + _slip_likelihood(name, candidate)
    if bare == other:
        # `ASCII` is not what `Ascii_` was meant to be, if `ascii` is there too.
        return 0.99 if name.isupper() == candidate.isupper() else 0.92
    if sorted(given) == sorted(real):
        return 0.91
    likeness = Indel.normalized_similarity(bare, other)
    shared = sum(any(_is_same_word(word, one) for one in given) for word in real)
    overlap = shared / max(len(given), len(real))
    score = max(
        0.88 * likeness if likeness >= 0.6 else 0,
        0.3 + 0.3 * overlap + 0.25 * likeness if shared else 0,
    )
    if shared == len(real):
        score += 0.12 + 0.06 * (given[0] == real[0])
    same_style = name[0].isupper() == candidate[0].isupper()
    return min(score, 0.89) - 0.1 * (not same_style)


def _is_same_word(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return one == other or (len(shorter) >= 3 and longer.startswith(shorter))


def _slip_likelihood(typed: str, meant: str) -> float:
    """Swaps, dropped and doubled letters are commoner than a far-away key."""
    if len(typed) < len(meant):
        return 0.04
    if sorted(typed) == sorted(meant):
        return 0.05
    at = next(
        (i for i, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]),
        len(meant),
    )
    if len(typed) > len(meant):
        return 0.03 if typed[at] in typed[max(at - 1, 0) : at] + typed[at + 1 : at + 2] else 0.01
    one, other = _KEYS.get(typed[at].lower(), (9, 9)), _KEYS.get(meant[at].lower(), (0, -9))
    return 0.02 if max(abs(one[0] - other[0]), abs(one[1] - other[1])) <= 1 else 0
