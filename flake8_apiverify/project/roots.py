"""The folders from which a project's own code is imported."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator

from flake8_apiverify.project import disk
from flake8_apiverify.project.boundary import is_package
from flake8_apiverify.project.config import Configs, setup_literal, string, strings, table, tables


def source_roots(root: str, configs: Configs) -> list[str]:
    """Where the project in this folder keeps its packages."""
    names = list(_declared(root, configs))
    if not configs.watch(is_package, os.path.join(root, "src")):
        names.append("src")
    return [*(disk.resolve(root, name.strip()) for name in names), root]


def _declared(root: str, configs: Configs) -> Iterator[str]:
    tools = table(configs.pyproject(root), "tool")
    yield from strings(tools, "setuptools", "package-dir", "")
    yield from strings(tools, "setuptools", "packages", "find", "where")
    yield from (string(package, "from") or "." for package in tables(tools, "poetry", "packages"))
    yield from strings(tools, "pdm", "build", "package-dir")
    yield from strings(tools, "maturin", "python-source")
    yield from strings(tools, "uv", "build-backend", "module-root")
    hatch = table(tools, "hatch", "build")
    for build in (table(hatch, "targets", "wheel"), hatch):
        yield from (os.path.dirname(path.rstrip("/")) for path in strings(build, "packages"))
        yield from strings(build, "sources")
        yield from (path for path, target in table(build, "sources").items() if not target)

    setup = configs.ini(os.path.join(root, "setup.cfg"))
    for entry in string(setup, "options", "package_dir").replace(",", "\n").splitlines():
        if entry.strip().startswith("="):
            yield entry.partition("=")[2]
    yield from strings(setup, "options.packages.find", "where")
    before = r"""(?:package_dir\s*=\s*\{\s*["']{2}\s*:|find_\w*packages\(\s*(?:where\s*=)?)"""
    if literal := setup_literal(configs, root, before):
        yield literal


def pytest_roots(root: str, configs: Configs) -> list[str]:
    tool = table(configs.pyproject(root), "tool", "pytest")
    sections = [table(tool, "ini_options"), tool]
    for name in ("pytest.toml", ".pytest.toml"):
        sections.append(table(configs.toml(os.path.join(root, name)), "pytest"))
    for name in ("pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg"):
        file = configs.ini(os.path.join(root, name))
        sections += [table(file, "pytest"), table(file, "tool:pytest")]
    names = []
    for section in sections:
        text = string(section, "pythonpath")
        names += _words(text) if text else strings(section, "pythonpath")
    return [disk.resolve(root, name) for name in names]


def _words(text: str) -> list[str]:
    return [word.strip("'\"") for word in re.findall(r"""'[^']*'|"[^"]*"|\S+""", text)]


def is_test(file: str) -> bool:
    stem = os.path.splitext(os.path.basename(file))[0]
    return stem == "conftest" or stem.startswith("test_") or stem.endswith("_test")


class ImpliedRoots:
    """The folders that Python or pytest put on the path because of where a file lies."""

    def __init__(
        self, root: str, roots: tuple[str, ...], watch: disk.Watch, installed: Callable[[str], bool]
    ) -> None:
        self._root = root
        self._roots = roots
        self._watch = watch
        self._installed = installed

    def of(self, folder: str, test: bool) -> Iterator[str]:
        base = self._base(folder)
        if test or base in self._roots or not self._is_namespace(base, folder):
            yield base
        for above in self._up_to_root(folder):
            if self._watch(os.path.isfile, os.path.join(above, "conftest.py")):
                yield self._base(above)

    def _up_to_root(self, folder: str) -> list[str]:
        return [one for one in disk.ancestors(folder) if disk.within(one, self._root)]

    def _base(self, folder: str) -> str:
        """The nearest folder that is not a package."""
        return next((f for f in disk.ancestors(folder) if not self._watch(is_package, f)), folder)

    def _is_namespace(self, base: str, folder: str) -> bool:
        """Whether a folder without `__init__.py` is part of a package, and so not on the path."""
        above = self._up_to_root(base)[:-1]
        if any(self._watch(is_package, one) for one in above):
            return True
        if base != folder and any(one in self._roots for one in above):
            return True
        # Otherwise a wrong guess does harm only where the folder would hide another module.
        hiding = self._watch(self._hiding, base)
        if not hiding or not above:
            return False
        if base != folder:
            return any(name in sys.stdlib_module_names for name in hiding)
        return self._watch(_imported_as_package, base, tuple(map(os.path.basename, above)), hiding)

    def _hiding(self, folder: str) -> tuple[str, ...]:
        names = (name.removesuffix(".py") for name in disk.listing(folder))
        return tuple(n for n in names if n in sys.stdlib_module_names or self._installed(n))


def _imported_as_package(folder: str, parents: tuple[str, ...], hiding: tuple[str, ...]) -> bool:
    """Whether a module here imports relatively, by way of a parent folder, or its own name."""
    for file in disk.listing(folder, "", ".py"):
        names = [re.escape(name) + r"\b" for name in (*parents, *{file[:-3]} & set(hiding))]
        pattern = rf"(?m)^[ \t]*(?:from|import)[ \t]+(?:\.|{'|'.join(names)})"
        if re.search(pattern, disk.text_of(os.path.join(folder, file))):
            return True
    return False
