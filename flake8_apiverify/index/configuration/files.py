"""Finds and reads settings files, which may hold anything."""

from __future__ import annotations

import os
import sys
from typing import Any

from flake8_apiverify.index.locations import Configuration
from flake8_apiverify.text import Unreadable, read_bytes

TRUE = ("1", "true", "yes", "on", "y", "t")


def table_at(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def list_at(table: dict[str, Any], key: str) -> list[Any]:
    value = table.get(key)
    return value if isinstance(value, list) else [value]


def words_at(table: dict[str, Any], key: str) -> list[str]:
    return [word for word in list_at(table, key) if isinstance(word, str) and word.strip()]


def entries_at(table: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [
        one for one in list_at(table, key) if isinstance(one, dict) and _is_text(one.get("url"))
    ]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def user_folder() -> str:
    variable = "APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
    return os.environ.get(variable) or os.path.expanduser("~/.config")


def system_folders() -> list[str]:
    if sys.platform == "win32":
        return [os.environ.get("PROGRAMDATA", r"C:\ProgramData")]
    return (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)


def _text(found: Configuration, path: str) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig", "replace") if os.path.isfile(path) else ""
    except Unreadable:
        found.problem = _doubt(path)
        return ""


def read_toml(found: Configuration, path: str) -> dict[str, Any]:
    text = _text(found, path)
    # Most files say nothing of indexes, and then parsing them is time lost.
    if not any(word in text for word in ("index", "source", "find-links", "workspace", "insecure")):
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        found.problem = _doubt(path)
        return {}


def read_ini(found: Configuration, path: str) -> list[tuple[str, str, str]]:
    if not (text := _text(found, path)):
        return []
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        found.problem = _doubt(path)
        return []
    return [(section, *item) for section in parser.sections() for item in parser.items(section)]


def _doubt(path: str) -> str:
    return f"no index was asked, since {path} cannot be read; repair it or set index-url"
