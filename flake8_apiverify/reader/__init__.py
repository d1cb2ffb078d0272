"""Visits a file's libcst tree once and yields its uses. Knows nothing of libraries or disks."""

from __future__ import annotations

import libcst as cst

from flake8_apiverify.reader.positions import locate
from flake8_apiverify.reader.statements import StatementReader
from flake8_apiverify.syntax import on_large_stack
from flake8_apiverify.text import Unreadable
from flake8_apiverify.uses import Reading


def read(text: str) -> Reading:
    """Read source that is known to be valid and within the nesting limit."""
    return on_large_stack(lambda: _read(text))


def _read(text: str) -> Reading:
    try:
        module = cst.parse_module(text)
    except Exception as error:
        raise Unreadable(f"libcst cannot read its syntax ({type(error).__name__})") from None
    reader = StatementReader()
    reader.block(module.body)
    reader.flow.finish()
    return {
        "slots": reader.flow.slots,
        "uses": locate(reader.uses, module, text),
        "guards": reader.guards,
        "reassigned": reader.reassigned(),
        "patched": sorted(reader.patched),
    }
