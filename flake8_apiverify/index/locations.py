"""The places where packages are looked for, and the order in which they are asked."""

from __future__ import annotations

import functools
import os
import re
import sys
from typing import NamedTuple

from flake8_apiverify.index.answers import Failure

_USERINFO = re.compile(r"(?<=://)[^/]*@")


class Location(NamedTuple):
    #: As configured, so it may hold a password. A local path is absolute. Empty for pip's default.
    url: str
    #: The user's own configuration names it, rather than a file of the project.
    trusted: bool
    name: str = ""
    #: One list of files for all packages (find-links), rather than a page for each.
    flat: bool = False

    @property
    def identity(self) -> str:
        return without_userinfo(self.url).rstrip("/")

    @property
    def public(self) -> bool:
        return not self.url or self.identity == default_index()

    @property
    def remote(self) -> bool:
        return not self.url or is_remote(self.url)


class Route(NamedTuple):
    """The locations for one package."""

    #: Asked in turn, and the first that has the package is the only one used (uv's way).
    first: tuple[Location, ...] = ()
    #: Otherwise the files of all these are pooled (pip's way): the default or what replaces it,
    main: tuple[Location, ...] = ()
    #: and extra indexes and find-links.
    extra: tuple[Location, ...] = ()

    @property
    def identity(self) -> str:
        return "|".join(" ".join(place.identity for place in group) for group in self)


class Configuration:
    """What pip's, uv's and the project's settings say, together."""

    def __init__(self) -> None:
        self.first: list[Location] = []
        self.main: list[Location] = []
        self.extra: list[Location] = []
        #: Asked only for the packages that name them.
        self.explicit: list[Location] = []
        self.no_index = False
        #: Why the settings are in doubt; then no index is asked, lest it be the wrong one.
        self.problem = ""
        # Only the user may set these.
        self.proxy = ""
        self.certificates = ""
        self.client_certificate = ""
        self.insecure_hosts: list[str] = []

    def locations(self) -> list[Location]:
        return [*self.first, *self.main, *self.extra, *self.explicit]

    def route(self, index: str = "") -> Route:
        """Where to ask; `index` is the name or address that a package is tied to, if any."""
        if self.problem:
            raise Failure(self.problem)
        if self.no_index:
            return Route(extra=_distinct([place for place in self.extra if place.flat]))
        if index and (tied := self._tied(index)):
            return Route(first=(tied,))
        main = self.main or [Location("", trusted=True)]
        return Route(_distinct(self.first), _distinct(main), _distinct(self.extra))

    def _tied(self, index: str) -> Location | None:
        given = Location(index, trusted=False)
        mirrored = any(place.trusted and place.url for place in self.main)
        for place in self.locations():
            if place.name.lower() == index.lower() or place.identity == given.identity:
                return None if mirrored and place.public else place
        # Lock files name the public index even where something else has been put in its place.
        if index.lower() == "pypi" or given.public:
            return None
        if "://" not in index:
            raise Failure(f"the index named {index!r} is not defined; give it an address")
        return given


def located(url: str, folder: str, trusted: bool, name: str = "", flat: bool = False) -> Location:
    """A location as a settings file spells it; a relative path starts from `folder`."""
    url = url.strip().replace("\0", "")
    if url and "://" not in url and not url.startswith(("file:", "$")):
        url = os.path.abspath(os.path.join(folder, os.path.expanduser(url)))
    return Location(url, trusted, name, flat)


def is_remote(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def without_userinfo(url: str) -> str:
    return _USERINFO.sub("", url, count=1)


@functools.cache
def default_index() -> str:
    """pip's default index, read from its source: importing pip would take a third of a second."""
    source = pip_file("_internal", "models", "index.py")
    if source:
        with open(source, encoding="utf-8") as file:
            if found := re.search(r'^PyPI = \w+\(\s*"(https://[^"]+)"', file.read(), re.MULTILINE):
                return found[1].rstrip("/") + "/simple"
    return ""


def pip_file(*parts: str) -> str:
    """A file of the pip that is installed beside us; never one from the working directory."""
    here = os.getcwd()
    for folder in sys.path:
        path = os.path.join(folder, "pip", *parts)
        if os.path.abspath(folder) != here and os.path.isfile(path):
            return path
    return ""


def _distinct(places: list[Location]) -> tuple[Location, ...]:
    seen: dict[tuple[str, bool], Location] = {}
    for place in places:
        seen.setdefault((place.identity, place.flat), place)
    return tuple(seen.values())
