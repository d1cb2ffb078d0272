"""Reads the requirements in setup.cfg, and those that setup.py spells out as literals."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Iterator

from flake8_apiverify.project import disk
from flake8_apiverify.project.config import parse_ini, table
from flake8_apiverify.project.requirements.pip_files import read_pip_file
from flake8_apiverify.project.requirements.places import place_of
from flake8_apiverify.project.requirements.reading import Reading, Role

_KEYWORDS = {
    "install_requires": Role.MAIN,
    "tests_require": Role.OPTIONAL,
    "extras_require": Role.OPTIONAL,
    "setup_requires": Role.ASIDE,
}


def read_setup_cfg(reading: Reading, file: str, text: str) -> None:
    document = parse_ini(text)
    for section in ("options", "options.extras_require"):
        offset = max(text.find(f"[{section}]"), 0)
        for key, value in table(document, section).items():
            role = _KEYWORDS.get(key) if section == "options" else Role.OPTIONAL
            if role is None:
                continue
            if value.strip().startswith("file:"):
                for name in value.strip().removeprefix("file:").split(","):
                    path = disk.resolve(os.path.dirname(file), name.strip())
                    read_pip_file(reading, path, role, depth=1)
                continue
            offset = _after_key(text, key, offset)
            for line in _items(value):
                offset = max(text.find(line, offset), offset)
                reading.add(reading.parse(line, file, role, place_of(text, offset)))


def _after_key(text: str, key: str, start: int) -> int:
    offset = text.replace("-", "_").find(f"\n{key}", start)
    return start if offset < 0 else offset + len(key) + 1


def _items(value: str) -> Iterator[str]:
    # A value on one line is a list split at semicolons, unless what follows one is a marker.
    one_line = "\n" not in value and not any(quote in value for quote in "'\"")
    for line in value.split(";" if one_line else "\n"):
        line = line.partition(" #")[0].strip()
        if line and not line.startswith(("#", "%(")):
            yield line


def read_setup_py(reading: Reading, file: str, text: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Checking the file itself reports that.
    constants = {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    for keyword in ast.walk(tree):
        if isinstance(keyword, ast.keyword) and keyword.arg in _KEYWORDS:
            for line, node in _literals(keyword.value, constants):
                place = (node.lineno, node.col_offset + 2)
                reading.add(reading.parse(line, file, _KEYWORDS[keyword.arg], place))


def _literals(start: ast.expr, constants: dict[str, ast.expr]) -> Iterator[tuple[str, ast.expr]]:
    pending, seen = [start], set()
    while pending:
        match node := pending.pop():
            case ast.Constant(str(text)):
                yield from ((line, node) for line in _items(text + "\n"))
            case ast.List(items) | ast.Tuple(items) | ast.Dict(values=items):
                pending += items
            case ast.BinOp(left, ast.Add(), right):
                # Strings that are added up are parts of one requirement.
                pending += (side for side in (left, right) if not isinstance(side, ast.Constant))
            case ast.Name(name) if name in constants and name not in seen:
                seen.add(name)
                pending.append(constants[name])
