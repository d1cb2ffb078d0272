"""pip's index settings: its files, its variables and the lines of requirement files."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from flake8_apiverify.index.configuration.files import (
    TRUE,
    read_ini,
    system_folders,
    user_folder,
)
from flake8_apiverify.index.locations import Configuration, Location, located

if TYPE_CHECKING:
    from flake8_apiverify.project import Project
    from flake8_apiverify.project.requirements import IndexOption


def read_pip(found: Configuration, project: Project, declared: Iterable[IndexOption]) -> None:
    options = _pip_options(found, project)
    user = {name: value for name, (value, trusted) in options.items() if trusted}
    found.proxy = user.get("proxy", "")
    found.certificates = os.path.expanduser(user.get("cert", ""))
    found.client_certificate = os.path.expanduser(user.get("client-cert", ""))
    found.insecure_hosts += user.get("trusted-host", "").split()

    lines = [
        (name, word, trusted, project.root)
        for name, (value, trusted) in options.items()
        for word in (value.split() if name in ("extra-index-url", "find-links") else [value])
    ]
    in_files = [(one.name, one.value or "1", False, _folder_of(one, project)) for one in declared]
    if any(name == "index-url" for name, *_ in in_files):
        # The user's index is overruled, but its credentials still hold for its own host.
        found.explicit += [Location(url, True) for url in user.get("index-url", "").split()]
        lines = [line for line in lines if line[0] != "index-url"]
    for name, value, trusted, folder in [*lines, *in_files]:
        if name == "index-url":
            found.main.append(located(value, folder, trusted))
        elif name in ("extra-index-url", "find-links"):
            found.extra.append(located(value, folder, trusted, flat=name == "find-links"))
        elif name == "no-index" and value.lower() in TRUE:
            found.no_index = True


def _pip_options(found: Configuration, project: Project) -> dict[str, tuple[str, bool]]:
    """Each of pip's options, and whether the user rather than the project set it."""
    sections: dict[str, dict[str, tuple[str, bool]]] = {"global": {}, "install": {}}
    for path, trusted in _pip_files(project):
        for section, name, value in read_ini(found, path):
            if section in sections and value:
                name = name.replace("_", "-").removeprefix("--")
                if trusted or name in ("index-url", "extra-index-url", "find-links", "no-index"):
                    sections[section][name] = value, trusted
    variables = {
        name[4:].lower().replace("_", "-"): (value, True)
        for name, value in os.environ.items()
        if name.startswith("PIP_") and value.strip()
    }
    return sections["global"] | sections["install"] | variables


def _pip_files(project: Project) -> Iterator[tuple[str, bool]]:
    """Weakest first."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return
    base = "pip.ini" if sys.platform == "win32" else "pip.conf"
    folders = [os.path.join(folder, "pip") for folder in system_folders()]
    if sys.platform == "darwin":
        folders.append("/Library/Application Support/pip")
    elif sys.platform != "win32":
        folders.append("/etc")
    if not os.path.exists(named):
        folders.append(os.path.expanduser("~/pip" if sys.platform == "win32" else "~/.pip"))
        mac = os.path.expanduser("~/Library/Application Support/pip")
        on_mac = sys.platform == "darwin" and os.path.isdir(mac)
        folders.append(mac if on_mac else os.path.join(user_folder(), "pip"))
    for folder in folders:
        yield os.path.join(folder, base), True
    if project.environment:
        # A repository can hold an environment, or point at one of its own making.
        yield os.path.join(project.environment.prefix, base), False
    if named:
        yield named, True


def _folder_of(option: IndexOption, project: Project) -> str:
    """pip tries a relative path beside the file that names it, then where it was started."""
    beside = os.path.dirname(os.path.join(project.root, option.file))
    return beside if os.path.exists(os.path.join(beside, option.value)) else project.root
