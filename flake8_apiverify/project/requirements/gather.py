"""Runs the readers over a project's files, and gives the result as JSON for the cache."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from flake8_apiverify.packages.catalog import canonical
from flake8_apiverify.project import disk, pythons
from flake8_apiverify.project.config import parse_toml, skipped, string
from flake8_apiverify.project.requirements import locks, manifests, pip_files, setuptools_files
from flake8_apiverify.project.requirements.decide import decide
from flake8_apiverify.project.requirements.files import MANIFESTS, is_lock
from flake8_apiverify.project.requirements.reading import Entry, Reading, Role
from flake8_apiverify.text import Unreadable

if TYPE_CHECKING:
    from flake8_apiverify.project.project import Project

#: Words in the names of files that describe some other environment than the usual one.
_SIDE_WORDS = re.compile(r"(?<![a-z])(?:docs?|rtd|min(?:imal|imum)?|old(?:est)?|lowest)(?![a-z])")


def gather_project(project: Project, files: dict[str, list[str]]) -> dict[str, Any]:
    """`files` has the requirement files of each folder in the project's family and workspace."""
    reading = _reading(project)
    top = project.workspace[0] if project.workspace else ""
    own = {reading.name_of(folder) for folder in {project.root, *project.workspace}}
    # A project that declares nothing, such as a folder with only a linter's settings, inherits.
    for folder in project.family:
        own.add(reading.name_of(folder))
        for name in files[folder]:
            _read(reading, folder, name, top)
        if top not in ("", folder):
            _read_workspace(reading, top, files[top])
        if top or any(entry.role <= Role.OPTIONAL for entry in reading.entries):
            break
    return _result(project, reading, {canonical(name) for name in own}, "")


def gather_script(project: Project, block: str, lines: tuple[str, ...]) -> dict[str, Any]:
    reading, minor = _reading(project), None
    try:
        document = parse_toml("\n".join(line[2:] for line in block.split("\n")))
        manifests.read_script(reading, document, project.root)
        lowest = pythons.parse(string(document, "requires-python") or "*").lowest
        minor = lowest and lowest[1]
    except (Unreadable, ValueError) as error:
        reason = error if isinstance(error, Unreadable) else "its requires-python is malformed"
        reading.notices.add(skipped(reason), "a script's inline metadata")
    for line in lines:
        pip_files.read_install(reading, line, project.root)
    own = {canonical(reading.name_of(folder)) for folder in {project.root, *project.workspace}}
    source = "inline script metadata" if block else "a %pip line"
    return {**_result(project, reading, own, source), "minor": minor}


def _reading(project: Project) -> Reading:
    full = project.environment.layout.version if project.environment else ()
    python = full if full[:2] == project.python else project.python
    return Reading(project.configs, python, project.lineage[-1])


def _read(reading: Reading, folder: str, name: str, workspace: str) -> None:
    path = disk.resolve(folder, name)
    if name not in MANIFESTS and not is_lock(name):
        pip_files.read_pip_file(reading, path, _role(name))
        return
    text = reading.text(path) or ""
    try:
        if name == "pyproject.toml":
            manifests.read_pyproject(reading, path, text, workspace)
        elif name == "Pipfile":
            manifests.read_pipfile(reading, path, text)
        elif name == "setup.cfg":
            setuptools_files.read_setup_cfg(reading, path, text)
        elif name == "setup.py":
            setuptools_files.read_setup_py(reading, path, text)
        else:
            locks.read_lock(reading, path, text)
    except Unreadable as error:
        reading.notices.add(skipped(error), path)


def _read_workspace(reading: Reading, top: str, names: list[str]) -> None:
    """A member shares the workspace's lock, constraints and development tools."""
    first = len(reading.entries)
    for name in names:
        if name == "pyproject.toml" or is_lock(name):
            _read(reading, top, name, top)
    reading.entries[first:] = [
        one._replace(role=Role.OPTIONAL) if one.role is Role.MAIN else one
        for one in reading.entries[first:]
    ]


def _role(name: str) -> Role:
    name = name.lower()
    side = _SIDE_WORDS.search(name) or name.startswith(("test/", "tests/"))
    if "constraints" in name:
        return Role.ASIDE if side else Role.CONSTRAINT
    return Role.OPTIONAL if side else Role.MAIN


def _is_public(index: str) -> bool:
    if not index:
        return True
    from flake8_apiverify.index.locations import Location

    return Location(index, trusted=False).public


def _result(project: Project, reading: Reading, own: set[str], unfiled: str) -> dict[str, Any]:
    """`own` has the project's own distributions; `unfiled` names what has no file."""
    mentions: dict[str, list[Entry]] = {}
    shown = {"": unfiled}
    for entry in reading.entries:
        if entry.file not in shown:
            shown[entry.file] = os.path.relpath(entry.file, project.root).replace(os.sep, "/")
        mentions.setdefault(canonical(entry.name), []).append(
            entry._replace(file=shown[entry.file])
        )
    installed = project.environment.distributions if project.environment else {}
    decided = {
        key: decide(key, entries, installed[key].version if key in installed else "")
        for key, entries in mentions.items()
        if key not in own
    }
    if all(_is_public(one.index) for one in decided.values() if one):
        # Locks name the public index as a matter of course, which ties nothing to it.
        decided = {key: one and one._replace(index="") for key, one in decided.items()}
    elsewhere = own | {key for key, one in decided.items() if one and not one.from_index}
    lines = {
        (one.name, one.file, one.line, one.column, one.from_index and key not in elsewhere)
        for one in reading.entries
        if one.role is not Role.LOCK and (key := canonical(one.name))
    }
    return {
        "required": {key: one for key, one in decided.items() if one},
        "lines": sorted(lines, key=lambda line: (line[1:4], line[0])),
        "options": list(dict.fromkeys(reading.options)),
        "local": list(dict.fromkeys(reading.local_projects)),
        "files": sorted(filter(None, shown)),
        "notices": reading.notices.drain(),
        "inputs": sorted(set(reading.inputs)),
    }
