"""uv's index settings: its variables, and the project's, user's and system's tables."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Any

from flake8_apiverify.index.configuration.files import (
    TRUE,
    entries_at,
    read_toml,
    system_folders,
    table_at,
    user_folder,
    words_at,
)
from flake8_apiverify.index.locations import Configuration, Location, located


def read_uv(found: Configuration, root: str, pyproject: dict[str, Any]) -> None:
    variable = os.environ.get
    strongest = {
        "index": [
            *map(_named, variable("UV_INDEX", "").split()),
            *(
                _named(word) | {"default": True}
                for word in variable("UV_DEFAULT_INDEX", "").split()
            ),
        ],
        "index-url": variable("UV_INDEX_URL"),
        "extra-index-url": variable("UV_EXTRA_INDEX_URL", "").split(),
        "find-links": variable("UV_FIND_LINKS", "").replace(",", " ").split(),
        "allow-insecure-host": variable("UV_INSECURE_HOST", "").split(),
    }
    defaults: list[Location] = []
    for table, folder, trusted in [(strongest, root, True), *_uv_tables(found, root, pyproject)]:
        for part in (table_at(table, "pip"), table):
            defaults += _read_uv_table(found, part, folder, trusted)
    found.main += defaults[:1]
    found.explicit += defaults[1:]


def _uv_tables(
    found: Configuration, root: str, pyproject: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """Strongest first."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        yield read_toml(found, named), os.path.dirname(named), True
    elif os.environ.get("UV_NO_CONFIG", "").lower() not in TRUE:
        own = os.path.join(root, "uv.toml")
        yield read_toml(found, own) or table_at(pyproject, "tool", "uv"), root, False
        # A workspace's indexes stand at its top.
        for parent in _parents(root):
            above = table_at(read_toml(found, os.path.join(parent, "pyproject.toml")), "tool", "uv")
            table = read_toml(found, os.path.join(parent, "uv.toml"))
            if table or "workspace" in above:
                yield table or above, parent, False
                break
        system = system_folders() + ([] if sys.platform == "win32" else ["/etc"])
        for folder in (os.path.join(folder, "uv") for folder in (user_folder(), *system)):
            yield read_toml(found, os.path.join(folder, "uv.toml")), folder, True


def _read_uv_table(
    found: Configuration, table: dict[str, Any], folder: str, trusted: bool
) -> list[Location]:
    """Note the table's indexes, and return those that it offers as the default."""
    defaults = []
    for entry in entries_at(table, "index"):
        flat = entry.get("format") == "flat"
        place = located(entry["url"], folder, trusted, str(entry.get("name", "")), flat)
        if entry.get("default"):
            defaults.append(place)
        else:
            (found.explicit if entry.get("explicit") else found.first).append(place)
    defaults += [located(url, folder, trusted) for url in words_at(table, "index-url")]
    found.first += [located(url, folder, trusted) for url in words_at(table, "extra-index-url")]
    found.extra += [
        located(url, folder, trusted, flat=True) for url in words_at(table, "find-links")
    ]
    found.no_index |= table.get("no-index") is True
    if trusted:
        found.insecure_hosts += words_at(table, "allow-insecure-host")
    return defaults


def _named(word: str) -> dict[str, Any]:
    name, equals, url = word.partition("=")
    return {"name": name, "url": url} if equals and "/" not in name else {"url": word}


def _parents(folder: str) -> Iterator[str]:
    while not os.path.exists(os.path.join(folder, ".git")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder
