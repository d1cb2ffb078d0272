"""Before an agent runs a shell command: deny one that would install a suspect package."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from flake8_apiverify.agents import protocol
from flake8_apiverify.notices import printable
from flake8_apiverify.packages import vet_distribution
from flake8_apiverify.packages.commands import installed_names
from flake8_apiverify.packages.shell import simple_commands

if TYPE_CHECKING:
    from flake8_apiverify.agents.workspace import Workspace

_INSTALLER = re.compile(r"(.*[/\\])?(pip[\d.]*|uv|pipenv)(\.exe)?")
_FILE_OPTION = re.compile(r"(?:-[A-Za-z]*?r|--requirements?=?)(.*)")
_INDEX_OPTION = re.compile(
    r"-[if]$|-[if]https?:|--((extra-|default-)?index(-url)?|find-links|source|pypi-mirror)(=|$)"
    r"|(PIP|UV)_\w*(INDEX|INDEX_URL|FIND_LINKS)="
)


class Install(NamedTuple):
    """What a command line would install."""

    names: list[str]
    files: list[str]
    #: Where the last installer on the line runs.
    folder: str
    #: Whether it names an index. The project's indexes then have no say, and are not asked.
    has_own_index: bool


def read_install(command: str, folder: str) -> Install | None:
    files: list[str] = []
    here, has_own_index = folder, False
    for words in simple_commands(command):
        if words[:1] in (["cd"], ["pushd"]) and len(words) == 2:
            target = os.path.abspath(os.path.join(here, os.path.expanduser(words[1])))
            here = target if os.path.isdir(target) else here
        elif _may_install(words):
            folder = here
            files += [os.path.join(here, file) for file in _requirement_files(words)]
            has_own_index |= any(map(_INDEX_OPTION.match, " ".join(words).split()))
        elif words[:1] == ["export"]:
            has_own_index |= any(map(_INDEX_OPTION.match, words))
    names, files = installed_names(command), list(filter(os.path.isfile, files))
    return Install(names, files, folder, has_own_index) if names or files else None


def _may_install(words: list[str]) -> bool:
    return bool(re.search(r"\b(pip[\d.x]*|uvx?|poetry|pdm|pipenv)\b", " ".join(words)))


def _requirement_files(words: list[str]) -> Iterator[str]:
    start = next((at for at, word in enumerate(words) if word in ("install", "add")), 0)
    if words[0] != "echo" and any(map(_INSTALLER.fullmatch, words[:start])):
        for word, following in pairwise([*words[start:], ""]):
            if option := _FILE_OPTION.fullmatch(word):
                yield option[1] or following


def answer(install: Install, workspace: Workspace) -> protocol.Reply:
    objections = [
        printable(message)
        for message, source in _objections(install, workspace)
        if not (install.has_own_index and source == "index")
    ]
    if not objections:
        return {}
    return protocol.deny(
        protocol.compose(
            "apiverify stopped this command, because of what it would install. Nothing has run.",
            objections,
            "If a name is right, the user can list it in allow-packages under [tool.apiverify].",
        )
    )


def _objections(install: Install, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Each message, and the source that it rests on."""
    from flake8_apiverify.reports import text

    runner = workspace.runner_for(install.folder, network=not install.has_own_index)
    project = runner.checker.projects.of(install.folder)
    for name in install.names:
        if suspicion := vet_distribution(name, project, runner.checker.index_for(project)):
            yield f"API002 {suspicion.message}", suspicion.scope.source
    for finding in runner.check_files(list(map(os.path.normpath, install.files))).findings:
        yield text.line(finding), finding.scope.source
