"""Tells which findings are new since a git revision.

A finding is new if the file's old text did not have it, or if its line worked in the old tree and
was broken from elsewhere: by an edit to another module, or by a change of requirements.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from flake8_apiverify.checker import Checker
from flake8_apiverify.findings import Finding
from flake8_apiverify.git import Git
from flake8_apiverify.hosts.compare import declared_before, new_in_file
from flake8_apiverify.hosts.declarations import may_declare
from flake8_apiverify.hosts.flake8_config import Flake8Config
from flake8_apiverify.hosts.outcome import FileReport, Report
from flake8_apiverify.hosts.runner import Runner
from flake8_apiverify.notices import Notices, UsageError

_CODE = (".py", ".pyi", "py.typed")


class Revision:
    def __init__(self, name: str, folder: str) -> None:
        """UsageError if `folder` is in no repository, or that has no such revision."""
        self._git = Git.around(folder)
        if ".." in name:
            advice = 'for a branch, give "$(git merge-base main HEAD)"'
            raise UsageError(f"{name!r} is a range, and one revision is needed; {advice}")
        tree = self._git.resolve(f"{name}^{{tree}}")
        if tree is None and name == "HEAD":
            tree = self._git.text("mktree")  # Before the first commit, everything is new.
        if tree is None:
            raise UsageError(f"git has no revision {name!r}; a shallow clone must fetch it first")
        self._tree = tree

    def only_new(
        self, report: Report, runner: Runner, overrides: Mapping[str, object], network: bool = True
    ) -> Report:
        """`report`, which `runner` made with these settings, less what was there before."""
        faulty = [file for file in report.files if file.findings]
        if not faulty:
            return report
        befores = dict(self._old_texts_checked_now(faulty, runner.aside()))
        doubtful = [file for file in befores.values() if self._may_be_broken_from_afar(file)]
        if doubtful:
            with self._old_tree([file.path for file in doubtful]) as top:
                old_tree = _OldTree(runner, overrides, network)
                for file in doubtful:
                    then = old_tree.check(file.path, os.path.join(top, self._old_name(file.path)))
                    befores[file.path] = _without_what_worked(file, then)
        return Report(
            [
                file.keeping(new_in_file(befores[file.path], file))
                if file.path in befores
                else file
                for file in report.files
            ]
        )

    def _old_texts_checked_now(
        self, files: Sequence[FileReport], runner: Runner
    ) -> Iterator[tuple[str, FileReport]]:
        ids = {file.path: self._ids.get(self._old_name(file.path)) for file in files}
        contents = self._git.blobs(filter(None, ids.values()))
        for file in files:
            content = contents.get(ids[file.path] or "")
            if content is None:
                continue
            if may_declare(file.path):
                # Dropping NULs reads UTF-16 as well.
                old = content.replace(b"\0", b"").decode("ascii", "replace")
                yield file.path, declared_before(old, file)
            else:
                yield file.path, runner.check_text(file.path, content)

    def _may_be_broken_from_afar(self, file: FileReport) -> bool:
        if not file.findings or may_declare(file.path):
            return False
        if self._layout_changed:
            return True
        read = {hop.path for finding in file.findings for hop in finding.chain if hop.path}
        return any(self._name(path) in self._changes for path in read)

    @cached_property
    def _layout_changed(self) -> bool:
        """Whether requirements changed or a module went, which no chain of evidence would show."""
        return any(
            may_declare(old) or (status in "DR" and old.endswith(_CODE))
            for status, old in self._changes.values()
        )

    @cached_property
    def _changes(self) -> dict[str, tuple[str, str]]:
        """Git's status letter and the old name, for each file that differs in the work tree."""
        options = ("--name-status", "-z", "--find-renames", "--no-ext-diff", "--no-textconv")
        fields = iter(self._git.fields("diff-index", *options, self._tree, "--"))
        changes = {}
        for status in fields:
            old = next(fields)
            changes[next(fields) if status[0] == "R" else old] = status[0], old
        return changes

    @cached_property
    def _ids(self) -> dict[str, str]:
        return self._git.files(self._tree)

    def _name(self, path: str) -> str:
        top = os.path.join(os.path.realpath(self._git.folder), "")
        return os.path.realpath(path).removeprefix(top).replace(os.sep, "/")

    def _old_name(self, path: str) -> str:
        name = self._name(path)
        return self._changes.get(name, ("", name))[1]

    @contextlib.contextmanager
    def _old_tree(self, paths: Sequence[str]) -> Iterator[str]:
        """A temporary folder with the revision's code, its requirements, and these files."""
        named = set(map(self._old_name, paths))
        wanted = {
            name: id
            for name, id in self._ids.items()
            if name in named or name.endswith(_CODE) or may_declare(name)
        }
        try:
            with self._git.unpacked(wanted) as top:
                yield top
        except OSError as error:
            raise UsageError(f"the old revision cannot be unpacked ({error.strerror})") from None


class _OldTree:
    """Checks the old copy of a file against the environment that the file has today."""

    def __init__(self, runner: Runner, overrides: Mapping[str, object], network: bool) -> None:
        self._projects = runner.checker.projects
        self._overrides = overrides
        self._network = network
        self._runners: dict[str | None, Runner] = {}

    def check(self, path: str, copy: str) -> FileReport | None:
        environment = self._projects.of(path).environment
        prefix = environment.prefix if environment else None
        if prefix not in self._runners:
            make = partial(Checker, {**self._overrides, "python": prefix}, network=self._network)
            config = Flake8Config(disable_noqa=True)
            self._runners[prefix] = Runner(make, Notices(), config, unverified=True, baseline=False)
        return next(iter(self._runners[prefix].check_files([copy]).files), None)


def _without_what_worked(file: FileReport, then: FileReport | None) -> FileReport:
    if then is None or then.problem:
        return file
    unsure = {place for one in (*then.findings, *then.unverified) for place in _lines_of(one)}
    return file.keeping([one for one in file.findings if (one.cell, one.line) in unsure])


def _lines_of(finding: Finding) -> list[tuple[int | None, int]]:
    return [(finding.cell, line) for line, _ in ((finding.line, 0), *finding.related)]
