"""Turns a module's text into what it defines. Knows nothing of other modules, or of the disk."""

from __future__ import annotations

import ast

from flake8_apiverify.paths import UNKNOWN, Path
from flake8_apiverify.surfaces.blocks import Block
from flake8_apiverify.surfaces.model import Surface
from flake8_apiverify.surfaces.source import Source
from flake8_apiverify.surfaces.translation import translate


def describe(tree: ast.Module, text: str, python: tuple[int, int], is_stub: bool) -> Surface:
    """The module's surface on that version of Python, and on any platform."""
    source = Source(tree, text, python)
    module = Block(source, "module", "", None, tree)
    source.surface["names"] = module.definitions()
    module.record_effects()
    if is_stub:
        imports = (s for s in module.simple if isinstance(s, (ast.Import, ast.ImportFrom)))
        aliases = [alias for statement in imports for alias in statement.names]
        hidden = {a.asname or a.name.partition(".")[0] for a in aliases if a.asname != a.name}
        source.surface["hidden"] = sorted(hidden - {a.name for a in aliases if a.asname == a.name})
    for block in source.blocks:
        # They refer to each other, and would keep the tree alive until a full collection.
        vars(block).clear()
    return source.surface


def annotation_path(text: str) -> Path:
    """The path of a quoted annotation, whose names are the module's."""
    try:
        node = ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return UNKNOWN
    return translate(node, lambda name: ["global", name])
