"""Rewrites IPython's syntax as Python, line for line."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

#: A name that nothing defines, so nothing is known of what it returns.
_UNKNOWN = "get_ipython()"

_CELLS_OF_PYTHON = {"capture", "debug", "prun", "python", "python3", "time", "timeit"}
_CELLS_OF_SHELL = {"bash", "script", "sh", "sx", "system"}
_ESCAPED = re.compile(r"[%!?]|[\w.*]+\?\??\s*$")
_ASSIGNED = re.compile(r"([\w\s,.()\[\]'\"*]+)=\s*[%!]")
#: IPython takes these without their `%` too.
_AUTOMAGIC = re.compile(
    r"(?:cat|cd|conda|cp|env|ls|load_ext|matplotlib|mkdir|mv|pip|pwd|rm|run|uv)"
    r"\s+(?!(?:and|if|in|is|not|or)\b)(?:[\w~$\"']|[-./]+[\w/]|\.\.$)"
)
_TIMED = re.compile(r"%(?:time|timeit|prun)\s+(?:-[nrplsT]\s*\S+\s+|-[a-z]+\s+)*(?=[^\s%!])")
_TOKEN = re.compile(r"""\"\"\"|'''|["'#()\[\]{}]|\\.?""")


class Line(NamedTuple):
    code: str
    #: How many characters were taken out before the code.
    shift: int = 0
    genuine: bool = True
    installs: Sequence[str] = ()


def stand_in(indent: str, names: Iterable[str] = ()) -> Line:
    """A statement that does nothing but bind `names` to values of unknown class."""
    targets = [
        f"{name} = " for name in names if name.isidentifier() and not keyword.iskeyword(name)
    ]
    return Line(indent + ("".join(targets) + _UNKNOWN if targets else "pass"), genuine=False)


def translate(lines: Sequence[str]) -> list[Line]:
    """One line of Python for each line of a cell."""
    first = next((at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), 0)
    if not lines[first].lstrip().startswith("%%"):
        return list(_python(lines))
    name, *words = lines[first].lstrip()[2:].split() or [""]
    # `%%capture out` and `%%sql rows <<` bind a name, and other magics may.
    head = [*[Line("")] * first, stand_in("", words)]
    body = lines[first + 1 :]
    if name in _CELLS_OF_PYTHON:
        return head + list(_python(body))
    if name in _CELLS_OF_SHELL:
        return head + list(_shell(body))
    return head + [Line("")] * len(body)


def _python(lines: Sequence[str]) -> Iterator[Line]:
    # IPython takes the first line's indentation off the whole cell.
    margin = _indent(next((line for line in lines if line.strip()[:1] not in ("", "#")), ""))
    nesting = _Nesting()
    remaining = iter(lines)
    for written in remaining:
        text = written.removeprefix(margin)
        indent, statement = _indent(text), text.lstrip()
        if not nesting.is_open:
            if timed := _TIMED.match(statement):
                text = indent + statement[timed.end() :]
            elif _is_magic(statement):
                command, extra_lines = _continued(statement, remaining)
                yield _magic(indent, command)
                yield from [Line("")] * extra_lines
                continue
        nesting.follow(text)
        yield Line(text, len(written) - len(text))


def _shell(lines: Sequence[str]) -> Iterator[Line]:
    remaining = iter(lines)
    for line in remaining:
        command, extra_lines = _continued(line.strip(), remaining)
        yield _magic("", f"!{command}")
        yield from [Line("")] * extra_lines


def _is_magic(statement: str) -> bool:
    return any(form.match(statement) for form in (_ESCAPED, _ASSIGNED, _AUTOMAGIC))


def _continued(command: str, remaining: Iterator[str]) -> tuple[str, int]:
    parts = [command]
    while parts[-1].endswith("\\") and (following := next(remaining, None)) is not None:
        parts[-1:] = [parts[-1][:-1], following]
    return " ".join(parts), len(parts) - 1


def _magic(indent: str, command: str) -> Line:
    if assigned := _ASSIGNED.match(command):
        return Line(f"{indent}{assigned[1]}= {_UNKNOWN}", genuine=False)
    words = command.split()
    if words[:2] == ["%store", "-r"]:
        return stand_in(indent, words[2:])
    if "install" not in words and "add" not in words:
        return stand_in(indent)
    from flake8_apiverify.packages.commands import requirement_lines

    comment = re.search(r"\s# noqa.*", command, re.IGNORECASE)
    code = f"{indent}pass{comment[0] if comment else ''}"
    # Text pasted from a web page has no-break spaces where its author meant plain ones.
    plain = re.sub(r"\s", " ", command.lstrip("%!"))
    return Line(code, installs=tuple(requirement_lines(plain)))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


class _Nesting:
    """Follows brackets, strings and backslashes: inside them, `%` and `!` start no magic."""

    def __init__(self) -> None:
        self._depth = 0
        self._quote = ""
        self._continued = False

    @property
    def is_open(self) -> bool:
        return bool(self._depth > 0 or self._quote or self._continued)

    def follow(self, line: str) -> None:
        self._continued = False
        at = 0
        while match := _TOKEN.search(line, at):
            token, at = match[0], match.end()
            if token[0] == "\\":
                self._continued = token == "\\"
            elif self._quote:
                if token.startswith(self._quote):
                    at, self._quote = match.start() + len(self._quote), ""
            elif token == "#":
                break
            elif token[0] in "'\"":
                self._quote = token
            else:
                self._depth += 1 if token in "([{" else -1
        if len(self._quote) == 1 and not self._continued:
            self._quote = ""
