"""Reads the index settings of pip, uv, Poetry, PDM and Pipenv.

We cannot know which tool installs the project, so all are heard: if any of them replaces the
public index, it is not asked. A project's files may name indexes and nothing else; their
`${VARIABLES}` are never filled in.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from flake8_apiverify.index.configuration.files import entries_at, list_at, read_toml, table_at
from flake8_apiverify.index.configuration.pip import read_pip
from flake8_apiverify.index.configuration.uv import read_uv
from flake8_apiverify.index.locations import Configuration, Location, located

if TYPE_CHECKING:
    from flake8_apiverify.project import Project
    from flake8_apiverify.project.requirements import IndexOption


def read_configuration(project: Project, options: Iterable[IndexOption]) -> Configuration:
    found = Configuration()
    read_pip(found, project, options)
    pyproject = read_toml(found, os.path.join(project.root, "pyproject.toml"))
    read_uv(found, project.root, pyproject)
    _read_other_tools(found, project.root, pyproject)
    if url := project.settings.index_url:
        # The others are kept out of the route, but may hold the credentials for this address.
        found.explicit = found.locations()
        found.first, found.extra, found.no_index, found.problem = [], [], False, ""
        found.main = [Location(url, trusted=not project.settings.index_url_from_project)]
    return found


def _read_other_tools(found: Configuration, root: str, pyproject: dict[str, Any]) -> None:
    def place(entry: dict[str, Any]) -> Location:
        flat = entry.get("type") == "find_links"
        return located(entry["url"], root, False, str(entry.get("name", "")), flat)

    poetry = table_at(pyproject, "tool", "poetry")
    for entry in entries_at(poetry, "source"):
        priority = entry.get("priority", "secondary" if entry.get("secondary") else "primary")
        if priority == "explicit":
            found.explicit.append(place(entry))
        else:
            (found.main if priority in ("primary", "default") else found.extra).append(place(entry))
    # Poetry brings the public index back through a source that has only a name.
    if any("url" not in entry for entry in list_at(poetry, "source") if isinstance(entry, dict)):
        found.main += [] if any(one.trusted for one in found.main) else [Location("", True)]
    for entry in entries_at(table_at(pyproject, "tool", "pdm"), "source"):
        (found.main if entry.get("name") == "pypi" else found.extra).append(place(entry))
    sources = entries_at(read_toml(found, os.path.join(root, "Pipfile")), "source")
    found.explicit += map(place, sources)
    if sources and not found.main:
        found.main.append(place(sources[0]))
