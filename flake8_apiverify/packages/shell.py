"""Splits shell text into simple commands, far enough to see what each one runs. Runs nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""
      (?P<gap>     [ \t\r]+ | \\\r?\n | \#[^\n]* )
    | (?P<heredoc> <<-?(?!<) )
    | (?P<redirect> \d*(?: <<< | &>>? | [<>]&? >?\|? ) )
    | (?P<end>     [\n;&|()`] )
    | (?P<word>    (?: '[^']*'? | "(?:\\.|[^"\\])*"? | \\.? | [^ \t\r\n;&|()`<>'"\\] )++ )
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'?|"((?:\\.|[^"\\])*)"?|\\\r?\n|\\(\W)""", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r"""\\(?:\r?\n|(["\\$`]))""")


def simple_commands(text: str) -> Iterator[list[str]]:
    """The words of each command, unquoted, without comments, redirections or here-documents."""
    words: list[str] = []
    delimiters: list[str] = []
    position, previous = 0, ""
    while token := _TOKEN.match(text, position):
        position, kind = token.end(), token.lastgroup or ""
        if kind == "word" and previous == "heredoc":
            delimiters.append(_unquote(token[0]))
        elif kind == "word" and previous != "redirect":
            words.append(_unquote(token[0]))
        elif kind == "end":
            yield words
            words = []
            while token[0] == "\n" and delimiters:
                position = _after_line(delimiters.pop(0), text, position)
        previous = previous if kind == "gap" else kind
    yield words


def _after_line(delimiter: str, text: str, position: int) -> int:
    closing = re.compile(rf"^\t*{re.escape(delimiter)}\r?$", re.MULTILINE).search(text, position)
    return closing.end() if closing else len(text)


def _unquote(word: str) -> str:
    """A backslash before a letter stays, since there it is likelier part of a Windows path."""
    return _QUOTED.sub(
        lambda part: part[1] or part[3] or _ESCAPED_IN_QUOTES.sub(r"\1", part[2] or ""), word
    )
