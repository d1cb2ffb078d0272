"""Reads the index settings of pip, uv, Poetry, PDM and Pipenv.

We cannot know which tool installs the project, so all are heard: if any of them replaces the
public index, it is not asked. A project's files may name indexes and nothing else; their
`${VARIABLES}` are never filled in.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from flake8_apiverify.index.locations import Configuration, Location, located

if TYPE_CHECKING:
    from flake8_apiverify.project import Project, Requirements

_TRUE = ("1", "true", "yes", "on", "y", "t")


def read_configuration(project: Project, requirements: Requirements) -> Configuration:
    found = Configuration()
    _read_pip(found, project, requirements)
    pyproject = _toml(found, os.path.join(project.root, "pyproject.toml"))
    _read_uv(found, project.root, pyproject)
    _read_other_tools(found, project.root, pyproject)
    if url := project.settings.index_url:
        # The others are kept out of the route, but may hold the credentials for this address.
        found.explicit = found.locations()
        found.first, found.extra, found.no_index, found.problem = [], [], False, ""
        found.main = [Location(url, trusted=not project.settings.index_url_from_project)]
    return found


def _read_pip(found: Configuration, project: Project, requirements: Requirements) -> None:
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
    in_files = list(_requirement_options(project, requirements))
    if any(name == "index-url" for name, *_ in in_files):
        # The user's index is overruled, but its credentials still hold for its own host.
        found.explicit += [Location(url, True) for url in user.get("index-url", "").split()]
        lines = [line for line in lines if line[0] != "index-url"]
    for name, value, trusted, folder in [*lines, *in_files]:
        if name == "index-url":
            found.main.append(located(value, folder, trusted))
        elif name in ("extra-index-url", "find-links"):
            found.extra.append(located(value, folder, trusted, flat=name == "find-links"))
        elif name == "no-index" and value.lower() in _TRUE:
            found.no_index = True


def _requirement_options(
    project: Project, requirements: Requirements
) -> Iterator[tuple[str, str, bool, str]]:
    for option in requirements.index_options:
        yield option.name, option.value or "1", False, project.root


def _pip_options(found: Configuration, project: Project) -> dict[str, tuple[str, bool]]:
    """Each of pip's options, and whether the user rather than the project set it."""
    sections: dict[str, dict[str, tuple[str, bool]]] = {"global": {}, "install": {}}
    for path, trusted in _pip_files(project):
        for section, name, value in _ini(found, path):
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
    folders = [os.path.join(folder, "pip") for folder in _system_folders()]
    if sys.platform == "darwin":
        folders.append("/Library/Application Support/pip")
    elif sys.platform != "win32":
        folders.append("/etc")
    if not os.path.exists(named):
        folders.append(os.path.expanduser("~/pip" if sys.platform == "win32" else "~/.pip"))
        mac = os.path.expanduser("~/Library/Application Support/pip")
        on_mac = sys.platform == "darwin" and os.path.isdir(mac)
        folders.append(mac if on_mac else os.path.join(_user_folder(), "pip"))
    for folder in folders:
        yield os.path.join(folder, base), True
    if project.environment:
        # A repository can hold an environment, or point at one of its own making.
        yield os.path.join(project.environment.prefix, base), False
    if named:
        yield named, True


def _read_uv(found: Configuration, root: str, pyproject: dict[str, Any]) -> None:
    variable = os.environ.get
    strongest = {
        "index": [
            *map(_named, variable("UV_INDEX", "").split()),
            *(
                _named(word) | {"default": True}
                for word in variable("UV_DEFAULT_INDEX", "").split()
            ),
        ],
        "index-url": variable("UV_INDEX_URL"),
        "extra-index-url": variable("UV_EXTRA_INDEX_URL", "").split(),
        "find-links": variable("UV_FIND_LINKS", "").replace(",", " ").split(),
        "allow-insecure-host": variable("UV_INSECURE_HOST", "").split(),
    }
    defaults: list[Location] = []
    for table, folder, trusted in [(strongest, root, True), *_uv_tables(found, root, pyproject)]:
        for part in (_table(table, "pip"), table):
            defaults += _read_uv_table(found, part, folder, trusted)
    found.main += defaults[:1]
    found.explicit += defaults[1:]


def _uv_tables(
    found: Configuration, root: str, pyproject: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """Strongest first."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        yield _toml(found, named), os.path.dirname(named), True
    elif os.environ.get("UV_NO_CONFIG", "").lower() not in _TRUE:
        own = os.path.join(root, "uv.toml")
        yield _toml(found, own) or _table(pyproject, "tool", "uv"), root, False
        # A workspace's indexes stand at its top.
        for parent in _parents(root):
            above = _table(_toml(found, os.path.join(parent, "pyproject.toml")), "tool", "uv")
            table = _toml(found, os.path.join(parent, "uv.toml"))
            if table or "workspace" in above:
                yield table or above, parent, False
                break
        system = _system_folders() + ([] if sys.platform == "win32" else ["/etc"])
        for folder in (os.path.join(folder, "uv") for folder in (_user_folder(), *system)):
            yield _toml(found, os.path.join(folder, "uv.toml")), folder, True


def _read_uv_table(
    found: Configuration, table: dict[str, Any], folder: str, trusted: bool
) -> list[Location]:
    """Note the table's indexes, and return those that it offers as the default."""
    defaults = []
    for entry in _entries(table, "index"):
        flat = entry.get("format") == "flat"
        place = located(entry["url"], folder, trusted, str(entry.get("name", "")), flat)
        if entry.get("default"):
            defaults.append(place)
        else:
            (found.explicit if entry.get("explicit") else found.first).append(place)
    defaults += [located(url, folder, trusted) for url in _words(table, "index-url")]
    found.first += [located(url, folder, trusted) for url in _words(table, "extra-index-url")]
    found.extra += [located(url, folder, trusted, flat=True) for url in _words(table, "find-links")]
    found.no_index |= table.get("no-index") is True
    if trusted:
        found.insecure_hosts += _words(table, "allow-insecure-host")
    return defaults


def _read_other_tools(found: Configuration, root: str, pyproject: dict[str, Any]) -> None:
    def place(entry: dict[str, Any]) -> Location:
        flat = entry.get("type") == "find_links"
        return located(entry["url"], root, False, str(entry.get("name", "")), flat)

    poetry = _table(pyproject, "tool", "poetry")
    for entry in _entries(poetry, "source"):
        priority = entry.get("priority", "secondary" if entry.get("secondary") else "primary")
        if priority == "explicit":
            found.explicit.append(place(entry))
        else:
            (found.main if priority in ("primary", "default") else found.extra).append(place(entry))
    # Poetry brings the public index back through a source that has only a name.
    if any("url" not in entry for entry in _list(poetry, "source") if isinstance(entry, dict)):
        found.main += [] if any(one.trusted for one in found.main) else [Location("", True)]
    for entry in _entries(_table(pyproject, "tool", "pdm"), "source"):
        (found.main if entry.get("name") == "pypi" else found.extra).append(place(entry))
    sources = _entries(_toml(found, os.path.join(root, "Pipfile")), "source")
    found.explicit += map(place, sources)
    if sources and not found.main:
        found.main.append(place(sources[0]))


def _named(word: str) -> dict[str, Any]:
    name, equals, url = word.partition("=")
    return {"name": name, "url": url} if equals and "/" not in name else {"url": word}


def _table(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _list(table: dict[str, Any], key: str) -> list[Any]:
    value = table.get(key)
    return value if isinstance(value, list) else [value]


def _words(table: dict[str, Any], key: str) -> list[str]:
    return [word for word in _list(table, key) if isinstance(word, str) and word.strip()]


def _entries(table: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [one for one in _list(table, key) if isinstance(one, dict) and _is_text(one.get("url"))]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _parents(folder: str) -> Iterator[str]:
    while not os.path.exists(os.path.join(folder, ".git")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder


def _user_folder() -> str:
    variable = "APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
    return os.environ.get(variable) or os.path.expanduser("~/.config")


def _system_folders() -> list[str]:
    if sys.platform == "win32":
        return [os.environ.get("PROGRAMDATA", r"C:\ProgramData")]
    return (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)


def _text(found: Configuration, path: str) -> str:
    from flake8_apiverify.text import Unreadable, read_bytes

    try:
        return read_bytes(path).decode("utf-8-sig", "replace") if os.path.isfile(path) else ""
    except Unreadable:
        found.problem = _doubt(path)
        return ""


def _toml(found: Configuration, path: str) -> dict[str, Any]:
    text = _text(found, path)
    # Most files say nothing of indexes, and then parsing them is time lost.
    if not any(word in text for word in ("index", "source", "find-links", "workspace", "insecure")):
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        found.problem = _doubt(path)
        return {}


def _ini(found: Configuration, path: str) -> list[tuple[str, str, str]]:
    if not (text := _text(found, path)):
        return []
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        found.problem = _doubt(path)
        return []
    return [(section, *item) for section in parser.sections() for item in parser.items(section)]


def _doubt(path: str) -> str:
    return f"no index was asked, since {path} cannot be read; repair it or set index-url"
