"""A new comment or stub that stands where code was removed.

The place is the main evidence: where code gave way to nothing but filler, its wording does not
matter. Only where the edit also rewrote the code must the comment speak of absent code.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from flake8_apiverify.guard.change import FileChange
from flake8_apiverify.guard.losses.fillers import new_fillers, replaces_a_body
from flake8_apiverify.guard.losses.gaps import Gap, gaps, tokens
from flake8_apiverify.guard.losses.wording import (
    has_a_subject,
    prose_words,
    speaks_of_absent_code,
    stems,
)
from flake8_apiverify.guard.model import Loss
from flake8_apiverify.guard.outline import Filler, Outline, Statement, Tokens, words

#: An edit that takes fewer tokens than this from a statement only trims it.
_LEAST_TOKENS = 4
_MOST_WORDS = 16
#: When this many tokens go, a few that look alike do not make a rewrite.
_MANY_TOKENS = 60
_SHOWN = 60
_REPORT = re.compile(r"(p?print|(\w+ \. )*\w*log\w* \. (debug|info)) \(", re.IGNORECASE)


def placeholders(file: FileChange) -> Iterator[Loss]:
    if file.old.keys <= file.new.keys or not (fillers := new_fillers(file)):
        return
    for gap in gaps(file.old, file.new):
        here = [one for one in fillers if _is_at(one, gap)]
        if here and _is_lost(gap, file) and (filler := _placeholder(gap, here, file)):
            first, last = gap.removed[0].line, gap.removed[-1].line
            lines = f"line {first}" if first == last else f"lines {first}-{last}"
            text = filler.text.partition("\n")[0]
            text = text if len(text) <= _SHOWN else text[:_SHOWN] + "..."
            message = f"'{text}' stands in place of the code of old {lines}"
            advice = "write that code out in full, since nothing will fill it in"
            yield Loss(file.path, filler.line, "placeholder", message, advice)


def _is_at(filler: Filler, gap: Gap) -> bool:
    """A statement of the agent's own may match an old one and so come between the two."""
    near = bool(gap.added) and gap.holds(filler, slack=1) and filler.kind == "comment"
    return gap.holds(filler) or (near and speaks_of_absent_code(filler.text))


def _is_lost(gap: Gap, file: FileChange) -> bool:
    if gap.gone < (_LEAST_TOKENS if gap.is_rewrite else 1):
        return False
    lost = [one for one in gap.removed if file.lost(one)]
    return 2 * tokens(lost).total() >= tokens(gap.removed).total()


def _placeholder(gap: Gap, fillers: list[Filler], file: FileChange) -> Filler | None:
    comments = [one for one in fillers if one.kind != "stub" and not _is_reworded(one, file)]
    stubs = [one for one in fillers if one.kind == "stub" and one.scope in file.old.definitions]
    if any(_is_switched_off(one, gap) for one in comments):
        return None
    for comment in comments:
        is_telling = gap.gone > gap.written / 4 and speaks_of_absent_code(comment.text)
        if is_telling and not _describes(comment, gap, file.new):
            return comment
    if any(replaces_a_body(one, file) for one in fillers):
        return [*comments, *fillers][0]
    if _is_slight(gap, comments, stubs):
        return None
    if stubs and not gap.written:
        return [*comments, *stubs][0]
    return next((one for one in comments if _explains_nothing(one, gap, file)), None)


def _describes(comment: Filler, gap: Gap, new: Outline) -> bool:
    """Whether it heads the same work in a new form, and speaks of something besides code."""
    removed = set(words(gap.removed)) - {"self"}
    is_same_work = 2 * len(removed & set(words(gap.added))) >= len(removed)
    return is_same_work and _heads_new_code(comment, gap, new) and has_a_subject(comment.text)


def _is_slight(gap: Gap, comments: list[Filler], stubs: list[Filler]) -> bool:
    """One plain statement that is gone may well be what a comment is explaining."""
    if gap.written or len(gap.removed) > 1:
        return len(gap.removed) == 1
    is_definition = not {"def", "class"}.isdisjoint(gap.removed[0].tokens[:2])
    entries = any(one.kind == "inline comment" for one in comments)
    return not (entries or (comments and stubs) or is_definition)


def _explains_nothing(comment: Filler, gap: Gap, file: FileChange) -> bool:
    if (
        comment.kind == "docstring"
        or all(map(_only_reports, gap.removed))
        or _describes(comment, gap, file.new)
        or _gives_reasons(comment, gap)
        or _takes_over(comment, gap, file)
        or _heads_new_import(comment, gap, file.new)
    ):
        return False
    about_new_code = stems(words(gap.added)) & stems([comment.text])
    swapped = not gap.is_rewrite or gap.gone >= max(10 * gap.written, _MANY_TOKENS)
    if len(gap.removed) > len(gap.added) and swapped and not about_new_code:
        return True
    return gap.gone >= 3 * gap.written and not _heads_new_code(comment, gap, file.new)


def _only_reports(statement: Statement) -> bool:
    return bool(_REPORT.match(" ".join(statement.tokens)))


def _gives_reasons(comment: Filler, gap: Gap) -> bool:
    """Whether the comment is long, and names things from the code that went or came."""
    named = stems([comment.text]) & stems(filter(str.isidentifier, words(gap.removed + gap.added)))
    return len(prose_words(comment.text)) > _MOST_WORDS and len(named) > (
        1 if "\n" in comment.text else 3
    )


def _heads_new_code(comment: Filler, gap: Gap, new: Outline) -> bool:
    following = new.statements[comment.position : comment.position + 1]
    if not following or following[0] not in gap.added:
        return False
    if comment.kind == "inline comment":
        return not tokens(following) <= tokens(gap.removed)
    return following[0].line == comment.line + comment.text.count("\n") + 1


def _heads_new_import(comment: Filler, gap: Gap, new: Outline) -> bool:
    """Imports seldom share words with those they replace, or with a remark on them."""
    only_imports = all(one.is_import for one in gap.removed + gap.added)
    return only_imports and _heads_new_code(comment, gap, new)


def _takes_over(comment: Filler, gap: Gap, file: FileChange) -> bool:
    """Whether the statement below it had a comment before, which is now gone."""

    def below(filler: Filler, outline: Outline) -> list[Tokens]:
        return [one.key for one in outline.statements[filler.position : filler.position + 1]]

    after = [one for one in file.old.fillers if one.line > gap.removed[-1].line]
    gone = [one for one in after if one.text in file.departed_prose]
    subject = below(comment, file.new)
    return any(
        subject and one.kind == "comment" and below(one, file.old) == subject for one in gone
    )


def _is_reworded(comment: Filler, file: FileChange) -> bool:
    said = set(prose_words(comment.text))
    earlier = [set(prose_words(text)) for text in file.departed_prose]
    return any(len(said & other) > max(len(said), len(other)) / 2 for other in earlier)


def _is_switched_off(comment: Filler, gap: Gap) -> bool:
    """Whether the comment holds the removed code, which is then not lost."""
    removed = set(prose_words(" ".join(words(gap.removed))))
    held = removed & set(prose_words(comment.text))
    return len(held) > max(len(removed) * 0.7, 2) and any(mark in comment.text for mark in "(=")
