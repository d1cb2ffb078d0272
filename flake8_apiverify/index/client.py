"""The work that needs the network. Importing this brings in urllib3 and packaging."""

from __future__ import annotations

import contextlib
import hashlib
import time
from collections.abc import Callable
from datetime import UTC, datetime

from flake8_apiverify.cache import Cache
from flake8_apiverify.index.answers import Failure
from flake8_apiverify.index.choice import by_version, choose
from flake8_apiverify.index.contents import Contents
from flake8_apiverify.index.download import download
from flake8_apiverify.index.listings import File, Listing, list_package
from flake8_apiverify.index.locations import Configuration, Route
from flake8_apiverify.index.records import Release, Summary
from flake8_apiverify.index.shelf import Shelf
from flake8_apiverify.index.wants import Want
from flake8_apiverify.index.web import Web
from flake8_apiverify.text import digest

_LISTINGS_KEPT = 32


class Client:
    def __init__(self, configuration: Configuration, cache: Cache) -> None:
        self._web = Web(configuration)
        self._cache = cache
        self._shelf = Shelf(cache)
        # Links can be signed, so listings stay in memory and never reach the cache.
        self._listings: dict[tuple[Route, str], Listing | None] = {}

    def summarise(self, route: Route, key: str) -> Summary:
        listing = self._list(route, key)
        if listing is None:
            return Summary(time.time(), "missing", 0.0, [])
        wheels = by_version(file for file in listing.files if file.is_wheel and not file.yanked)
        return Summary(
            time.time(),
            "quarantined" if listing.quarantined else "exists",
            0.0 if listing.private or listing.doubt else _first_upload(listing.files),
            [str(version) for version in sorted(wheels)],
        )

    def fetch(
        self, route: Route, want: Want, python: tuple[int, int], tell: Callable[[str], None]
    ) -> Release:
        listing = self._list(route, want.key)
        if listing is None:
            raise Failure("no configured index has it; check the name", lasting=True, status=404)
        if listing.quarantined:
            raise Failure("the index has quarantined it, so it was not fetched", lasting=True)
        file = choose(listing.files, want, python)
        # Many requirements lead to one file. Ranges prove no hash, so the index is in the key.
        identity = (
            route.identity,
            file.name,
            file.hashes.get("sha256") or (file.hashes, want.sha256s),
        )
        key = f"index:file:{digest(repr(identity))}"
        release = Release.read(self._cache, key)
        if not release or not self._shelf.find(release.archive, release.size):
            release = self._shelve(want.key, file, download(self._web, file, want.sha256s, tell))
            self._cache.set(key, release)
        return release._replace(fetched=time.time())

    def _shelve(self, key: str, file: File, contents: Contents) -> Release:
        (version,) = map(str, by_version([file]))
        archive = f"{key}-{version}-{hashlib.sha256(contents.archive).hexdigest()[:16]}.zip"
        self._shelf.put(archive, contents.archive)
        return Release(time.time(), version, archive, len(contents.archive), contents.top_levels)

    def _list(self, route: Route, key: str) -> Listing | None:
        with contextlib.suppress(KeyError):
            return self._listings[route, key]
        if len(self._listings) >= _LISTINGS_KEPT:
            self._listings.clear()
        listing = self._listings[route, key] = list_package(self._web, route, key)
        return listing


def _first_upload(files: list[File]) -> float:
    """0 unless every file has a date: one without may be the oldest."""
    try:
        first = datetime.fromisoformat(min(file.uploaded for file in files))
        return first.replace(tzinfo=first.tzinfo or UTC).timestamp()
    except ValueError:
        return 0.0
