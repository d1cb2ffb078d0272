"""Turns `ast` expressions into paths."""

from __future__ import annotations

import ast
from collections.abc import Callable

from flake8_apiverify import paths
from flake8_apiverify.paths import UNKNOWN, Path

Names = Callable[[str], Path]

_DEEPEST = 12
_LONGEST_MIXED_DISPLAY = 40
_KINDS = {ast.Tuple: "tuple", ast.List: "list", ast.Set: "set"}


def translate(node: ast.expr, names: Names, depth: int = 0) -> Path:
    """`names` gives the path of a variable."""
    if type(node) is ast.Name:
        return names(node.id)
    if type(node) is ast.Constant:
        return paths.constant(node.value)
    if depth > _DEEPEST:
        return UNKNOWN
    inner = depth + 1
    match node:
        case ast.Attribute(value, name):
            return _on(translate(value, names, inner), "attr", name)
        case ast.Subscript(ast.Attribute(ast.Name("sys"), "modules"), ast.Name("__name__")):
            return ["module"]
        case ast.Subscript(value, key):
            return _on(translate(value, names, inner), "index", translate(key, names, inner))
        case ast.Call(ast.Name("super")):
            return names("super")
        case ast.Call(function):
            callee = translate(function, names, inner)
            return UNKNOWN if callee is UNKNOWN else call_of(callee, node, names, inner)
        case ast.BinOp(left, ast.BitOr()):
            return _alternatives(node, names, inner)
        case ast.BinOp(left, op, right):
            operands = translate(left, names, inner), translate(right, names, inner)
            return ["binary", paths.OPERATORS[type(op).__name__], *operands]
        case ast.Tuple(elements) | ast.List(elements) | ast.Set(elements):
            return _display(_KINDS[type(node)], elements, names, inner)
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            table: Path = ["dict", [translate(k or ast.Starred(v), names, inner) for k, v in pairs]]
            if values and all(isinstance(value, ast.List) for value in values):
                table.append([translate(value, names, inner) for value in values])
            return table
        case ast.Starred(value):
            return ["star", translate(value, names, inner)]
        case ast.JoinedStr(parts):
            return ["format", [translate(part, names, inner) for part in parts]]
        case ast.FormattedValue(value) | ast.NamedExpr(_, value):
            return translate(value, names, depth)
        case ast.IfExp(_, body, orelse):
            return paths.union(translate(arm, names, inner) for arm in (body, orelse))
        case ast.BoolOp(op, [*_, before, last]):
            kind, rest = type(op).__name__.lower(), node.values[:-1]
            left = before if len(rest) == 1 else ast.BoolOp(op, rest)
            return [kind, translate(left, names, inner), translate(last, names, inner)]
        case ast.Compare(left, [op, *_], [right, *more]):
            operands = translate(left, names, inner), translate(right, names, inner)
            test = ["compare", paths.OPERATORS[type(op).__name__], *operands]
            return ["and", test, UNKNOWN] if more else test
        case ast.UnaryOp(ast.Not(), operand):
            return ["not", translate(operand, names, inner)]
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return paths.constant(-number)
        case ast.Await(value):
            return _on(translate(value, names, inner), "await")
        case ast.Lambda():
            return ["lambda"]
        case ast.Slice():
            return ["builtin", "slice"]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return _comprehension(node, names, inner)
    return UNKNOWN


def call_of(callee: Path, node: ast.Call, names: Names, depth: int = 0) -> Path:
    positional = [translate(argument, names, depth + 2) for argument in node.args]
    named = [[keyword.arg, translate(keyword.value, names, depth + 2)] for keyword in node.keywords]
    return ["call", callee, positional, named]


def targets_of(target: ast.expr, whole: Path) -> list[tuple[ast.expr, Path]]:
    """Each name, attribute or subscript that an assignment sets, with what it gets."""
    if isinstance(target, ast.Starred):
        return [(target.value, ["builtin", "list"])]
    if not isinstance(target, (ast.Tuple, ast.List)):
        return [(target, whole)]
    found, shift = [], 0
    for at, element in enumerate(target.elts):
        shift = len(target.elts) if isinstance(element, ast.Starred) else shift
        found += targets_of(element, _on(whole, "unpack", at - shift))
    return found


def _on(subject: Path, operation: str, *rest: object) -> Path:
    return UNKNOWN if subject is UNKNOWN else [operation, subject, *rest]


def _alternatives(node: ast.expr, names: Names, depth: int) -> Path:
    """`A | B | …`, which in an annotation can be far longer than any other chain."""
    rights = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        rights.append(node.right)
        node = node.left
    if len(rights) > _LONGEST_MIXED_DISPLAY:
        return UNKNOWN
    path = translate(node, names, depth)
    for right in reversed(rights):
        path = ["binary", "or", path, translate(right, names, depth)]
    return path


def _display(kind: str, elements: list[ast.expr], names: Names, depth: int) -> Path:
    items = [translate(element, names, depth) for element in elements]
    if len(items) > _LONGEST_MIXED_DISPLAY and not any(map(paths.text_of, items)):
        return ["builtin", kind]
    # Other code can change a list that a module or an object holds.
    return ["display", kind, items, kind == "tuple"]


def _comprehension(
    node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, names: Names, depth: int
) -> Path:
    bound: dict[str, Path] = {}

    def inside(name: str) -> Path:
        return bound.get(name) or names(name)

    for clause in node.generators:
        item = _on(translate(clause.iter, inside, depth), "aiter" if clause.is_async else "iter")
        for target, path in targets_of(clause.target, item):
            bound[getattr(target, "id", "")] = path
    if isinstance(node, ast.DictComp):
        return ["dict", [translate(node.key, inside, depth)]]
    item = translate(node.elt, inside, depth)
    if isinstance(node, ast.GeneratorExp):
        return UNKNOWN if node.generators[0].is_async else ["generator", item]
    return ["collect", "list" if isinstance(node, ast.ListComp) else "set", item]
