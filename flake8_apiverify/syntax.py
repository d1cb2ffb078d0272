"""Parses Python safely: within limits, on a stack that suffices, and newer syntax included."""

from __future__ import annotations

import ast
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from flake8_apiverify.text import Unreadable

T = TypeVar("T")

MAX_DEPTH = 2000
TOO_DEEP = f"an expression or statement is nested more than {MAX_DEPTH} levels deep"
#: Where `ast` has no type parameters, each becomes a decorator `TYPE_PARAMETER(name, bound)`.
TYPE_PARAMETER = "__type_parameter__"
# libcst's parser recurses natively, and crashes the process when it runs out of stack.
_STACK_BYTES = 250 * 1024 * 1024
# Newer syntax reaches libcst before its depth is known, so its length must bound that.
_LONGEST_NEWER_SOURCE = 400_000


def parse(text: str, python: tuple[int, int]) -> ast.Module:
    """Parse source written for the given Python, which may be newer than the running one."""
    try:
        return _parse(text)
    except SyntaxError as error:
        if python > sys.version_info[:2] and len(text) <= _LONGEST_NEWER_SOURCE:
            try:
                from flake8_apiverify.newer_syntax import in_older_syntax

                return _parse(on_large_stack(lambda: in_older_syntax(text)))
            except Exception:
                pass
        raise Unreadable(f"syntax error on line {error.lineno or 1} ({error.msg})") from None


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (RecursionError, MemoryError):
        raise Unreadable(TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"it is not Python source ({error})") from None


def take_type_parameters(node: ast.stmt) -> list[tuple[str, ast.expr | None]]:
    """A definition's type parameters and their bounds. Decorators that stand for them go."""
    found = [(one.name, getattr(one, "bound", None)) for one in getattr(node, "type_params", ())]
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    for decorator in list(decorators):
        match decorator:
            case ast.Call(ast.Name(mark), [ast.Name(name), bound]) if mark == TYPE_PARAMETER:
                found.append(
                    (
                        name,
                        None if isinstance(bound, ast.Constant) and bound.value is None else bound,
                    )
                )
                decorators.remove(decorator)
    return found


def check_depth(tree: ast.Module, text: str) -> None:
    """Refuse what is nested past the limit. A chain of `or` is flat here but nested in libcst."""
    starts = [0]
    for line in text.split("\n"):
        starts.append(starts[-1] + len(line) + 1)
    last = len(starts) - 1
    pending: list[tuple[ast.AST, int]] = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        depth += len(node.values) if isinstance(node, ast.BoolOp) else 1
        if depth > MAX_DEPTH:
            raise Unreadable(TOO_DEEP)
        if isinstance(node, ast.stmt):
            # Each level takes a character at least, so a short statement cannot reach the limit.
            first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])
            length = starts[min(node.end_lineno or last, last)] - starts[min(first, last) - 1]
            if depth + length <= MAX_DEPTH:
                continue
        pending.extend((child, depth) for child in ast.iter_child_nodes(node))


@contextmanager
def recursion_room(frames: int) -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, frames))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def on_large_stack(work: Callable[[], T]) -> T:
    """Run `work` where code nested up to the limit overflows neither stack."""
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:  # A panic in libcst's parser is no `Exception`.
            errors.append(error)

    with recursion_room(10 * MAX_DEPTH):
        before = threading.stack_size(_STACK_BYTES)
        try:
            thread = threading.Thread(target=run, daemon=True)
            thread.start()
        finally:
            threading.stack_size(before)
        thread.join()
    if errors:
        raise errors[0] if isinstance(errors[0], Exception) else RuntimeError(str(errors[0]))
    return results[0]
