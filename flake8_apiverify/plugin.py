"""The flake8 plugin. flake8 imports this on every run, so the checker is loaded only for work."""

from __future__ import annotations

import argparse
import ast
import atexit
import gc
import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from flake8_apiverify.findings import Finding
from flake8_apiverify.hosts import flake8_config, noqa
from flake8_apiverify.hosts.relay import Relay
from flake8_apiverify.hosts.selection import Selection, parse_file_ignores
from flake8_apiverify.hosts.suppressions import Suppressions
from flake8_apiverify.notices import Notices, UsageError, printable
from flake8_apiverify.settings import OPTIONS, FromProject

if TYPE_CHECKING:
    from flake8_apiverify.checker import Checker


class Plugin:
    """flake8 makes one of these for each file, and fills its parameters by name."""

    _relay: ClassVar[Relay] = Relay()
    _session: ClassVar[_Session]

    def __init__(self, tree: ast.AST, filename: str, lines: list[str]) -> None:
        self._path = filename
        self._lines = lines

    @staticmethod
    def add_options(manager: Any) -> None:
        # All values stay text here: flake8 would answer a bad one in a file with a traceback.
        for option in OPTIONS:
            kind: dict[str, object] = {"type": _Flag, "metavar": option.metavar}
            if not option.metavar:
                kind = {"action": _Switch}
            flag = f"--{flake8_config.PREFIX}{option.name}"
            manager.add_option(flag, help=option.help, parse_from_config=True, **kind)
            if not option.metavar:
                flag = f"--{flake8_config.PREFIX}no-{option.name}"
                dest = f"apiverify_{option.field}"
                manager.add_option(flag, dest=dest, help=argparse.SUPPRESS, **kind)

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        # Workers that are not forked call this again.
        cls._session = _Session(options)
        if cls._session.selection.codes():
            cls._relay.open(for_workers=not cls._session.on_stdin)

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        for finding in self._findings():
            message = printable(f"{finding.code} {finding.message}")
            yield finding.line, finding.column - 1, message, type(self)

    def _findings(self) -> list[Finding]:
        notices = self._session.notices
        try:
            return self._session.check(self._path, "".join(self._lines))
        except UsageError as error:
            notices.add(str(error))
        except (Exception, SystemExit) as error:
            # Either would lose every file's findings, or hang a parallel run.
            notices.add(f"not checked: a fault in flake8-apiverify ({error!r:.200})", self._path)
        finally:
            self._relay.pass_on(notices)
        return []


class _Flag(str):
    """A value from the command line. flake8 stores those from files as plain `str`."""


class _Switch(argparse.Action):
    def __init__(self, option_strings: list[str], dest: str, help: str) -> None:
        super().__init__(option_strings, dest, nargs=0, help=help)

    def __call__(self, parser: object, namespace: object, values: object, flag: Any = None) -> None:
        negated = flag.startswith(f"--{flake8_config.PREFIX}no-")
        setattr(namespace, self.dest, _Flag(not negated))


class _Session:
    """One process's part in one run of flake8."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self.notices = Notices()
        self.on_stdin = "-" in options.filenames
        ignore = [*(options.ignore or ()), *(options.extend_ignore or ())]
        self.selection = Selection(options.select, options.extend_select or (), ignore)

    def check(self, path: str, text: str) -> list[Finding]:
        if self._suppressions.cover_all_of(path, text):
            return []
        result = self._checker.check(path, text)
        if result.problem:
            self.notices.add(f"not checked: {result.problem}", os.path.normpath(path))
        baseline = self._checker.projects.of(path).settings.baseline
        shown = self._suppressions.apply(path, text, result.findings, baseline)
        if self._options.disable_noqa or len(shown) == len(result.findings):
            return shown
        # flake8 drops these itself, and plugins that look for unused comments need to see them.
        comments = noqa.Comments(text)
        return shown + [one for one in result.findings if comments.cover(one.line, [one.code])]

    @cached_property
    def _suppressions(self) -> Suppressions:
        given = self._options.per_file_ignores
        per_file = parse_file_ignores(given if isinstance(given, str) else "\n".join(given), ".")
        return Suppressions(self.selection._replace(per_file=per_file), self._options.disable_noqa)

    @cached_property
    def _checker(self) -> Checker:
        from flake8_apiverify.checker import Checker

        # Spares the interpreter a last collection over all that the checker has read.
        atexit.register(gc.freeze)
        # An editor sends half-typed names, which are nobody's business.
        return Checker(dict(self._overrides()), self.notices, network=not self.on_stdin)

    def _overrides(self) -> Iterator[tuple[str, object]]:
        for option in OPTIONS:
            value = getattr(self._options, f"apiverify_{option.field}", None)
            if isinstance(value, _Flag):
                yield option.name, str(value)
            elif value is not None:
                yield option.name, FromProject(value, self._config_file)

    @cached_property
    def _config_file(self) -> str:
        found = self._options.config or flake8_config.find(os.curdir)
        return os.path.abspath(found or "flake8's configuration")
