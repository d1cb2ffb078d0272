"""A removed definition that the project still uses."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from flake8_apiverify.guard.change import FileChange
from flake8_apiverify.guard.imports import Modules, imports, stem
from flake8_apiverify.guard.lexer import STRING, lex
from flake8_apiverify.guard.model import Loss, Tree
from flake8_apiverify.guard.outline import Definition, Outline, Statement

_Use = tuple[str, Statement]
#: With one of these, a class may have names that it does not define.
_DYNAMIC = frozenset(["__getattr__", "__getattribute__", "setattr", "__dict__"])
_WRITES_GLOBALS = re.compile(r"\bglobals\(\)(\.update|\.setdefault|\[.*\]\s*=[^=])")
_PLAIN_BASES = frozenset(["ABC", "Generic", "Protocol"])


class Usage:
    """Answers who uses a name after the change, reading only the files that mention it."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._outlines: dict[str, Outline] = {}
        self._mentions: dict[str, dict[str, str]] = {}

    def losses(self, file: FileChange) -> Iterator[Loss]:
        self._outlines[file.path] = file.new
        names = _removed_names(file)
        members = list(_removed_members(file))
        self._search({*names, *(name for _, name in members)})
        for name in sorted(names):
            yield from _report(file, name, self._uses_of_name(file, name))
        for owner, name in members:
            uses = self._uses_of_member(file, owner, name)
            yield from _report(file, ".".join([*owner.scope, name]), uses)

    @cached_property
    def _modules(self) -> Modules:
        return Modules(self._tree.paths())

    def _search(self, names: set[str]) -> None:
        names = names - self._mentions.keys()
        texts = self._tree.mentioning(names) if names else {}
        for name in names:
            self._mentions[name] = {path: text for path, text in texts.items() if name in text}

    def _files_with(self, name: str, *also: str) -> Iterator[tuple[str, Outline]]:
        self._search({name})
        for path, text in sorted(self._mentions[name].items()):
            if all(re.search(pattern, text) for pattern in also):
                if path not in self._outlines:
                    self._outlines[path] = Outline(lex(text))
                yield path, self._outlines[path]

    def _uses_of_name(self, file: FileChange, name: str) -> Iterator[_Use]:
        if self._may_be_starred(file, name):
            return
        yield from ((file.path, one) for one in _unbound_uses(file.new, name))
        if _may_be_served(file, name):
            return
        home = stem(file.path)
        if f"{home}/{name}" in map(stem, self._tree.paths()):
            return  # It became a submodule.
        for path, outline in self._files_with(name):
            for one in imports(outline):
                if one.name in (name, "*") and self._modules.find(one.module, path) == home:
                    uses = [one.statement] if one.name == name else _unbound_uses(outline, name)
                    yield from ((path, use) for use in uses)
                elif self._modules.find(one.dotted, path) == home:
                    uses = _attribute_uses(outline, name, one.alias)
                    yield from ((path, use) for use in uses)

    def _may_be_starred(self, file: FileChange, name: str) -> bool:
        stars = [one.module for one in imports(file.new) if one.name == "*"]
        for source in (self._modules.find(module, file.path) for module in stars):
            paths = [path for path in self._tree.paths() if stem(path) == source]
            texts = self._tree.mentioning([name, "import *"]) if paths else {}
            if not paths or any(path in texts for path in paths):
                return True
        return False

    def _uses_of_member(self, file: FileChange, owner: Definition, name: str) -> Iterator[_Use]:
        if self._may_inherit(owner, file.new, name, set()):
            return
        users = {file.path: file.new, **dict(self._files_with(name, rf"\.\s*{name}\b"))}
        assigned = any(_assigns_attribute(outline, name) for outline in users.values())
        for path, outline in users.items():
            if path != file.path and not self._imports_class(path, outline, file, owner):
                continue
            uses = _attribute_uses(outline, name, owner.scope[-1])
            if path == file.path and not assigned:
                inside = _attribute_uses(outline, name, "self", "cls")
                uses += [one for one in inside if one.scope[:-1] == owner.scope]
            if not assigned:
                uses += _instance_uses(outline, name, owner.scope[-1])
            yield from ((path, use) for use in uses)

    def _imports_class(
        self, path: str, outline: Outline, file: FileChange, owner: Definition
    ) -> bool:
        """Whether the file imports the class, its module, or either from a package above."""
        home = stem(file.path) + "/"
        return owner.scope[0] not in outline.module.children and any(
            (found := self._modules.find(module, path)) and home.startswith(found + "/")
            for one in imports(outline)
            for module in (one.module, one.dotted)
        )

    def _may_inherit(
        self, owner: Definition, outline: Outline, name: str, seen: set[Definition]
    ) -> bool:
        if name in owner.members or not _DYNAMIC.isdisjoint(owner.members | owner.vocabulary):
            return True
        seen.add(owner)
        for base in set(owner.bases) - _PLAIN_BASES:
            parents = [
                (one, home) for one, home in self._classes(base, outline) if one is not owner
            ]
            if not parents and hasattr(getattr(builtins, base, object), name):
                return True
            if not parents and not hasattr(builtins, base):
                return True  # A library's class, which is the checker's to read.
            if any(one not in seen and self._may_inherit(one, o, name, seen) for one, o in parents):
                return True
        return hasattr(object, name)

    def _classes(self, name: str, near: Outline) -> list[tuple[Definition, Outline]]:
        if not name.isidentifier():
            return []
        homes = [near]
        if name not in near.module.children:
            homes = [outline for _, outline in self._files_with(name, rf"class\s+{name}\b")]
        return [
            (home.module.children[name], home) for home in homes if name in home.module.children
        ]


def _report(file: FileChange, name: str, uses: Iterator[_Use]) -> Iterator[Loss]:
    places = sorted({(path, one.line) for path, one in uses if not _expects_to_fail(one)})
    if places:
        path, line = places[0]
        others = f" and {len(places) - 1} more" if places[1:] else ""
        message = f"'{name}' was removed but is still used at {path}:{line}{others}"
        advice = "keep it, or change its users first"
        yield Loss(file.path, line if path == file.path else 1, "still-used", message, advice)


def _expects_to_fail(use: Statement) -> bool:
    errors = {"ImportError"} if use.is_import else {"AttributeError", "NameError"}
    return not errors.isdisjoint(use.expected)


def _removed_names(file: FileChange) -> set[str]:
    old, new = file.old.module.members, file.new.module.members
    if file.path.endswith("__init__.py"):
        old |= {one.alias for one in imports(file.old) if one.name and not one.statement.scope}
    if file.path.endswith(".pyi") or not (removed := set(filter(str.isidentifier, old - new))):
        return set()
    imported = {one.alias for one in imports(file.new)}
    if _WRITES_GLOBALS.search(file.edit.new) and not _WRITES_GLOBALS.search(file.edit.old):
        return set()
    rebinding = [one for one in file.new.statements if not one.scope or one.key[:1] == ("global",)]
    return {name for name in removed - imported if not any(_binds(one, name) for one in rebinding)}


def _may_be_served(file: FileChange, name: str) -> bool:
    """Whether the module's `__getattr__` may have been taught the name."""
    if "__getattr__" not in file.new.module.members:
        return False
    gained = (one.new.vocabulary - one.old.vocabulary for one in file.change.files)
    is_new = "__getattr__" not in file.old.module.members
    return is_new or any(word[0] == STRING and name in word for some in gained for word in some)


def _removed_members(file: FileChange) -> Iterator[tuple[Definition, str]]:
    for scope, old in file.old.definitions.items():
        new = file.new.definitions.get(scope)
        if old.is_class and new and new.is_class and not file.path.endswith(".pyi"):
            # A field may go on as a slot or as a keyword of some call.
            fields = {n for n in old.fields - new.members if STRING + n not in new.vocabulary}
            methods = {n for n in old.children.keys() - new.members if not _is_slot(n, new)}
            yield from ((new, name) for name in sorted(fields | methods))


def _is_slot(name: str, owner: Definition) -> bool:
    return any("__slots__" in one.key and STRING + name in one.key for one in owner.body)


def _binds(statement: Statement, name: str) -> bool:
    """Whether the statement gives `name` a value other than by plain assignment."""
    tokens = statement.tokens
    if name not in tokens:
        return False
    if tokens[0] in ("global", "nonlocal", "case"):
        return True
    if statement.is_import:
        return bool(re.search(rf"(import|as|[,(]) {name}(?! as )(?!\S)", _code(statement)))
    binding = False
    for index, token in enumerate(tokens):
        if token in ("for", "lambda", "in", ":"):
            binding = token in ("for", "lambda")
        elif token == name:
            before, after = tokens[index - 1], tokens[index + 1 : index + 2]
            if binding or before == "as" or after == (":=",):
                return True
    return False


def _unbound_uses(outline: Outline, name: str) -> list[Statement]:
    """Statements that read `name` where nothing gives it a value."""
    if hasattr(builtins, name) or name.endswith("__"):
        return []
    mentions = [one for one in outline.statements if name in one.tokens]
    bound = {one.scope for one in mentions if _binds(one, name)}
    bound |= {
        scope for scope, one in outline.definitions.items() if name in one.members - one.attributes
    }
    bound |= {scope for one in mentions if (scope := _scope_of_parameter(one, name))}
    return [
        one
        for one in mentions
        if _reads(one, name) and not any(one.scope[: len(scope)] == scope for scope in bound)
    ]


def _scope_of_parameter(statement: Statement, name: str) -> tuple[str, ...]:
    tokens = statement.tokens[statement.tokens[0] == "async" :]
    if tokens[0] != "def" and (tokens[0] != "class" or tokens[2:3] != ("[",)):
        return ()
    depth = 0
    for index, token in enumerate(takewhile(lambda token: token != "->", tokens)):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        opens = tokens[index - 1] in ("(", ",", "*") or index == 3
        if token == name and depth == 1 and opens:
            return (*statement.scope, tokens[1])
    return ()


def _reads(statement: Statement, name: str) -> bool:
    tokens = ("", *statement.tokens, "")
    if statement.is_import or _scope_of_parameter(statement, name):
        return False
    return any(
        token == name and before not in (".", "def", "class") and after != "="
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
    )


def _attribute_uses(outline: Outline, name: str, *owners: str) -> list[Statement]:
    """Statements that read `name` from something spelt as one of `owners`."""
    spelt = "|".join(re.escape(owner.replace(".", " . ")) for owner in owners)
    pattern = re.compile(rf"(?<!\. )(?<!\S)({spelt}) \. {name}(?!\S)(?! = )")
    return [one for one in outline.statements if name in one.key and pattern.search(_code(one))]


def _instance_uses(outline: Outline, name: str, class_name: str) -> list[Statement]:
    """Statements that read `name` from a variable made by, or declared as, the class."""
    made = re.compile(rf"((?:self \. )?\w+) (?:= (?:\w+ \. )*{class_name} \(|: {class_name} [,)=])")
    uses = []
    for statement in outline.statements:
        if class_name in statement.key:
            scope = statement.scope + statement.tokens[1:2] * (statement.tokens[0] == "def")
            for variable in made.findall(_code(statement)):
                reach = scope[:-1] if "." in variable else scope
                found = _attribute_uses(outline, name, variable.replace(" ", ""))
                uses += [one for one in found if one.scope[: len(reach)] == reach]
            if re.search(rf"\b{class_name} \([^()]*\) \. {name}\b", _code(statement)):
                uses.append(statement)
    return uses


def _assigns_attribute(outline: Outline, name: str) -> bool:
    return any(f". {name} = " in _code(one) for one in outline.statements if name in one.key)


def _code(statement: Statement) -> str:
    return " ".join(STRING if token[0] == STRING else token for token in statement.tokens)
