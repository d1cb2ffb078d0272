"""What can be told from how a node is spelt, before anything is resolved."""

from __future__ import annotations

import unicodedata

import libcst as cst

from flake8_apiverify.uses import ANY_FAILURE, BAD_CALL, MISSING_IMPORT, MISSING_NAME

_EXPECTS = {
    "ImportError": MISSING_IMPORT,
    "ModuleNotFoundError": MISSING_IMPORT,
    "AttributeError": MISSING_NAME,
    "TypeError": BAD_CALL,
    # A catch-all is how optional imports are often written, but it vouches for no name.
    "Exception": MISSING_IMPORT,
    "BaseException": MISSING_IMPORT,
}


def identifier(node: cst.Name) -> str:
    """The name as Python sees it; libcst keeps it as typed."""
    return node.value if node.value.isascii() else unicodedata.normalize("NFKC", node.value)


def last_name(node: cst.CSTNode | None) -> str:
    """The identifier that an expression, or a call's function, ends in."""
    if isinstance(node, cst.Call):
        node = node.func
    if isinstance(node, cst.Attribute):
        node = node.attr
    return node.value if isinstance(node, cst.Name) else ""


def key_of(node: cst.CSTNode | None) -> str:
    """The text of a name, an attribute chain or a plain subscript; else empty."""
    if isinstance(node, cst.Name):
        return identifier(node)
    if isinstance(node, cst.NamedExpr):
        return key_of(node.target)
    if isinstance(node, cst.Attribute) and (owner := key_of(node.value)):
        return f"{owner}.{identifier(node.attr)}"
    if isinstance(node, cst.Subscript) and (owner := key_of(node.value)):
        index = getattr(node.slice[0].slice, "value", None)
        if isinstance(index, cst.UnaryOperation):
            index, owner = index.expression, f"{owner}[-]"
        if isinstance(index, (cst.Name, cst.Integer, cst.SimpleString)):
            return f"{owner}[{index.value}]"
    return ""


def expected_failures(errors: cst.BaseExpression | None) -> int:
    """The failures that an `except`, `suppress` or `raises` of these classes expects."""
    if errors is None:
        return MISSING_IMPORT
    if isinstance(errors, cst.Tuple):
        bits = 0
        for element in errors.elements:
            bits |= expected_failures(element.value)
        return bits
    name = last_name(errors)
    # A variable may hold any classes. `os.error` and `socket.timeout` are classes.
    is_variable = name.isupper() or (name.islower() and not name.endswith(("error", "timeout")))
    return ANY_FAILURE if is_variable else _EXPECTS.get(name, 0)


def failures_swallowed_by(manager: cst.BaseExpression) -> int | None:
    """The failures that `suppress(…)` or `raises(…)` expects; None for any other expression."""
    name = last_name(manager).lower().replace("_", "")
    if not isinstance(manager, cst.Call) or not ("raises" in name or "suppress" in name):
        return None
    bits = 0
    for argument in manager.args if "suppress" in name else manager.args[:1]:
        bits |= expected_failures(argument.value)
    return bits
