"""Tells which names the running interpreter's standard library really has.

`generate_history.py` runs this with each Python from 3.8 on, so it keeps to old syntax. Standard
input has `{owner: [route, names]}`; standard output gets `{owner: [names, is_closed]}`.
"""

import contextlib
import dis
import functools
import importlib
import inspect
import json
import sys
import warnings


def follow(route):
    parts = route.split(".")
    value = importlib.import_module(parts[0])
    for at, part in enumerate(parts[1:], 2):
        if not hasattr(value, part):
            importlib.import_module(".".join(parts[:at]))
        value = getattr(value, part)
    return value


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    is_closed = all(p.kind != p.VAR_KEYWORD for p in parameters)
    code = function.__init__ if inspect.isclass(function) else function
    if not is_closed and not hasattr(code, "__code__"):
        raise ValueError("compiled code that takes any keyword, as far as anyone can see")
    return names, is_closed


@functools.lru_cache(None)
def assigned(cls):
    """The attributes that its own methods set."""
    methods = filter(inspect.isfunction, vars(cls).values())
    steps = (step for method in methods for step in dis.get_instructions(method))
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}


def testify(owner, route, asked):
    value = follow(route)
    if owner.endswith("()"):
        return keywords(value)
    if ":" in owner and not inspect.isclass(value):
        raise TypeError(f"{route} is a class only in the stubs")
    names = {*dir(value), *(name for name in asked if hasattr(value, name))}
    if inspect.isclass(value):
        names.update(*map(assigned, value.__mro__))
    return sorted(name for name in names if not name.startswith("_")), True


def main():
    warnings.simplefilter("ignore")
    answers = {}
    with contextlib.redirect_stdout(sys.stderr):
        for owner, (route, asked) in json.load(sys.stdin).items():
            # It may belong to another version or platform, or have no signature.
            with contextlib.suppress(Exception):
                answers[owner] = testify(owner, route, asked)
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
