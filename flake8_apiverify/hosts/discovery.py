"""Turns the paths that the user names into the files to check."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from flake8_apiverify.documents import is_markdown, is_notebook
from flake8_apiverify.hosts.declarations import may_declare
from flake8_apiverify.hosts.flake8_config import Flake8Config
from flake8_apiverify.notices import Notices, UsageError
from flake8_apiverify.project.tree import walk
from flake8_apiverify.text import is_script

if TYPE_CHECKING:
    from flake8_apiverify.project import Projects


class Discovery:
    def __init__(self, config: Flake8Config, projects: Projects, notices: Notices) -> None:
        self._config = config
        self._projects = projects
        self._notices = notices

    def files(self, paths: Sequence[str], *, force_exclude: bool = False) -> list[str]:
        """Each file once, sorted, spelt as flake8 would. No paths means the working folder.

        A named file is kept whatever its kind, as is a missing one, for the runner to report.
        """
        found: dict[str, str] = {}
        for path in paths or [os.curdir]:
            if self.skips(path, force_exclude):
                if not force_exclude:
                    self._notices.add("not checked: flake8's `exclude` option matches it", path)
                continue
            for file in self._below(path) if os.path.isdir(path) else [path]:
                found.setdefault(os.path.abspath(file), file)
        return sorted(found.values())

    def skips(self, path: str, force_exclude: bool = False) -> bool:
        """Whether a path that was named is left out. flake8 asks only about the path itself.

        With `force_exclude`, for callers that name every file, so is one in an excluded folder or
        of a kind that a search would pass over.
        """
        if self._config.exclude.match(path):
            return True
        if not force_exclude:
            return False
        if any(map(self._config.exclude.match, _folders_leading_to(path))):
            return True
        return not (os.path.isdir(path) or self._is_wanted(path) or is_script(path))

    def _below(self, folder: str) -> list[str]:
        def skip(path: str) -> bool:
            if self._config.exclude.match(path):
                return True
            if path.endswith(".py") or not os.path.isdir(path):
                return not self._is_wanted(path)
            return not self._can_enter(path)

        return walk(folder, [""], skip) if self._can_enter(folder) else []

    def _can_enter(self, folder: str) -> bool:
        if not (readable := os.access(folder, os.R_OK | os.X_OK)):
            self._notices.add("not checked: the folder cannot be read", os.path.normpath(folder))
        return readable

    def _is_wanted(self, file: str) -> bool:
        if not (is_notebook(file) or is_markdown(file)):
            return self._config.filename.match(file) or may_declare(file)
        try:
            settings = self._projects.of(file).settings
        except UsageError:
            # Checking the file raises this again, where it is reported.
            return True
        return settings.notebooks if is_notebook(file) else settings.markdown


def _folders_leading_to(path: str) -> Iterator[str]:
    """Those below the working folder: a checkout may itself lie in a folder named `build`."""
    top = os.path.join(os.getcwd(), "")
    folder = os.path.dirname(os.path.abspath(path))
    while folder.startswith(top) and folder != top:
        yield folder
        folder = os.path.dirname(folder)
