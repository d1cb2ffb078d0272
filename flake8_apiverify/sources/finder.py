"""Finds a module where Python would: in the project, the standard library, then what is installed
or, failing that, in the wheel that the project requires."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from flake8_apiverify.index import Unavailable, Wheel
from flake8_apiverify.sources import typeshed

if TYPE_CHECKING:
    from flake8_apiverify.project import Project

PROJECT, STDLIB, INSTALLED, WHEEL = "project", "standard library", "installed", "wheel"

#: Built in, frozen or loaded at start-up, so that no project file can stand in for them.
_UNSHADOWABLE = frozenset(
    "sys builtins time itertools errno gc marshal atexit posix nt pwd faulthandler abc codecs io"
    " os site stat genericpath posixpath ntpath zipimport runpy encodings __future__".split()
)


class Location(NamedTuple):
    name: str
    origin: str
    source: str = ""
    stub: str = ""
    #: Some or all of it is code that we cannot read.
    compiled: bool = False
    #: Where its submodules, and the stubs of those, are.
    folders: tuple[str, ...] = ()
    stub_folders: tuple[str, ...] = ()
    wheel: Wheel | None = None
    #: Its path without a suffix, which is all that we note of a compiled file.
    stem: str = ""

    @property
    def is_namespace(self) -> bool:
        return not (self.source or self.stub or self.compiled)

    @property
    def place(self) -> str:
        return self.source or self.stub or next(iter(self.folders), self.stem)


#: A module, or why it cannot be read, or None if there is none of that name.
Outcome = Location | Unavailable | None


class Finder:
    def __init__(
        self,
        project: Project,
        listing: Callable[[str], frozenset[str]],
        wheel_for: Callable[[str, Wheel | None], Wheel | Unavailable | None],
    ) -> None:
        self._project = project
        self._listing = listing
        self._wheel_for = wheel_for
        environment = project.environment
        self._sites = environment.paths if environment else ()
        self._mapped = environment.mapped if environment else {}

    def top_level(self, name: str, roots: tuple[str, ...], importer: Wheel | None) -> Outcome:
        """`roots` are the first-party folders that come first for the importing file."""
        own = None if name in _UNSHADOWABLE else self._search(name, PROJECT, roots)
        if own and not own.is_namespace:
            return own
        environment = self._project.environment
        if name == "distutils" and environment and environment.providers("_distutils_hack"):
            return Location(name, INSTALLED, compiled=True)  # setuptools puts its own in its place.
        if name != "typing_extensions" and (standard := self.standard(name)):
            return standard
        other = self._third_party(name, importer)
        if name == "typing_extensions":
            # The stubs of the standard library are written with it, so typeshed has it too.
            stub = os.path.join(typeshed.folder(), f"{name}.pyi")
            known = isinstance(other, Location) and other._replace(stub=stub)
            return known or Location(name, STDLIB, stub=stub)
        if own and isinstance(other, Location) and other.is_namespace:
            return other._replace(folders=tuple(dict.fromkeys(own.folders + other.folders)))
        return other or own

    def standard(self, name: str) -> Location | None:
        stubs = (typeshed.folder(),) if typeshed.has(name, self._project.python) else ()
        found = self._search(name, STDLIB, self._project.stdlib, stubs, stubs_suffice=True)
        if found is None and name[0] == "_" and name in sys.stdlib_module_names:
            return Location(name, STDLIB, compiled=True)  # Built in, and too private for a stub.
        return None if found is None or found.is_namespace else found

    def child(self, parent: Location, name: str) -> Outcome:
        dotted, is_standard = f"{parent.name}.{name}".lstrip("."), parent.origin == STDLIB
        has_stubs = not is_standard or typeshed.has(dotted, self._project.python)
        stubs = parent.stub_folders if has_stubs else ()
        found = self._search(dotted, parent.origin, parent.folders, stubs, is_standard)
        if found and parent.wheel and found.place.startswith(parent.wheel.archive):
            found = found._replace(wheel=parent.wheel)
        elif found and parent.is_namespace:
            found = found._replace(origin=self._origin_of(found.place))
        if parent.is_namespace and parent.name and (not found or found.origin != PROJECT):
            return self._with_wheel(dotted, found or self._by_hook(dotted), None)
        return found or self._by_hook(dotted)

    def in_folder(self, folder: str, dotted: str, origin: str) -> Location | None:
        """The module or package that a folder holds under the last part of that name."""
        return self._search(dotted, origin, (folder,))

    def in_wheel(self, wheel: Wheel, dotted: str) -> Location | None:
        parent = os.path.join(wheel.archive, *dotted.split(".")[:-1])
        found = self._search(dotted, WHEEL, (parent,))
        return found and found._replace(wheel=wheel)

    def _third_party(self, name: str, importer: Wheel | None) -> Outcome:
        stubs = [site for site in self._sites if f"{name}-stubs/" in self._listing(site)]
        found = self._search(name, INSTALLED, self._sites)
        if found is None or found.is_namespace:
            found = self._by_hook(name) or found
        if found:
            found = found._replace(origin=self._origin_of(found.place))
            if found.origin == PROJECT and not found.is_namespace:
                return found
            if stubs and (stub := self._search(f"{name}-stubs", INSTALLED, stubs[:1])):
                found = found._replace(stub=stub.stub or found.stub, stub_folders=stub.folders)
        environment = self._project.environment
        if not found and environment and name in environment.opaque:
            return Location(name, INSTALLED, compiled=True)
        return self._with_wheel(name, found, importer)

    def _with_wheel(
        self, dotted: str, installed: Location | None, importer: Wheel | None
    ) -> Outcome:
        wheel = self._wheel_for(dotted, importer)
        if not isinstance(wheel, Wheel):
            is_shared = installed is not None and installed.is_namespace
            return installed if is_shared else wheel or installed
        found = self.in_wheel(wheel, dotted)
        if found and found.is_namespace and installed and installed.is_namespace:
            found = found._replace(folders=found.folders + installed.folders)
        return found or installed

    def _by_hook(self, dotted: str) -> Location | None:
        """An editable install can map a name to a folder or file that is called otherwise."""
        if stem := self._mapped.get(dotted):
            folder, name = os.path.split(stem)
            if found := self._search(name, INSTALLED, (folder,)):
                return found._replace(name=dotted, origin=self._origin_of(found.place))
        if any(name.startswith(f"{dotted}.") for name in self._mapped):
            return Location(dotted, INSTALLED)
        return None

    def _origin_of(self, path: str) -> str:
        environment = self._project.environment
        if "-packages" in path or (environment and _within(path, environment.prefix)):
            return INSTALLED
        folders = (self._project.root, *self._project.roots)
        return PROJECT if any(_within(path, folder) for folder in folders) else INSTALLED

    def _search(
        self,
        dotted: str,
        origin: str,
        folders: Iterable[str],
        stub_folders: Iterable[str] = (),
        stubs_suffice: bool = False,
    ) -> Location | None:
        found = self._first(dotted, origin, folders)
        stubs = self._first(dotted, origin, stub_folders)
        if stubs is None:
            return found
        base = found or Location(dotted, origin, compiled=stubs_suffice)
        return base._replace(stub=stubs.stub or base.stub, stub_folders=stubs.folders)

    def _first(self, dotted: str, origin: str, folders: Iterable[str]) -> Location | None:
        name, portions = dotted.rpartition(".")[2], []
        for folder in folders:
            entries, stem = self._listing(folder), os.path.join(folder, name)
            if f"{name}/" in entries:
                start = os.path.join(stem, "__init__")
                if package := _module(dotted, origin, start, "__init__", self._listing(stem)):
                    return package._replace(folders=(stem,))
                portions.append(stem)
            if module := _module(dotted, origin, stem, name, entries):
                return module
        return Location(dotted, origin, folders=tuple(portions)) if portions else None


def _module(
    dotted: str, origin: str, stem: str, name: str, entries: frozenset[str]
) -> Location | None:
    source = f"{stem}.py" if f"{name}.py" in entries else ""
    stub = f"{stem}.pyi" if f"{name}.pyi" in entries else ""
    # Beside its source, an extension is that source compiled.
    compiled = not source and f"{name}.so" in entries
    return (
        Location(dotted, origin, source, stub, compiled, stem=stem)
        if source or stub or compiled
        else None
    )


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
