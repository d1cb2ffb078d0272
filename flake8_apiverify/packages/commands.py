"""Which distributions a shell command would install from an index."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flake8_apiverify.packages.catalog import canonical
from flake8_apiverify.packages.shell import simple_commands


def _options(names: str) -> frozenset[str]:
    return frozenset(name if name[0] == "-" else f"--{name}" for name in names.split())


class _Tool(NamedTuple):
    #: Subcommands whose every operand is installed.
    installs: tuple[str, ...]
    #: Subcommands that install their first operand; what follows it belongs to that program.
    launches: tuple[str, ...]
    #: Options that take a value, which must not be read as a package.
    valued: frozenset[str]


_COMMON = _options(
    """-r requirement requirements -c constraint constraints -e editable -i index-url index
    extra-index-url -f find-links -t target prefix root python python-version platform cache-dir
    no-binary only-binary trusted-host -C config-settings config-setting group keyring-provider
    build-constraint build-constraints project directory color cert"""
)
_PIP = _COMMON | _options(
    """src implementation abi upgrade-strategy global-option install-option progress-bar report
    root-user-action log log-file proxy retries timeout exists-action client-cert use-feature
    use-deprecated resume-retries requirements-from-script uploaded-prior-to all-releases
    only-final"""
)
_UV = _COMMON | _options(
    """-p -P -b -m -w with with-editable with-requirements with-executables-from from extra optional
    package script marker bounds rev tag branch override overrides excludes default-index
    index-strategy upgrade-package reinstall-package refresh-package resolution prerelease
    fork-strategy exclude-newer exclude-newer-package link-mode python-platform torch-backend
    no-build-package no-binary-package no-build-isolation-package config-file env-file no-group
    only-group no-extra allow-insecure-host python-preference config-settings-package
    no-install-package"""
)
_TOOLS = {
    "pip": _Tool(("install",), (), _PIP),
    "uv": _Tool(("pip install", "add", "tool install"), ("tool run", "run"), _UV),
    "poetry": _Tool(
        ("add", "self add"),
        (),
        _options("-G group -E extras optional python platform source markers -C directory -P")
        | _options("project"),
    ),
    "pdm": _Tool(
        ("add", "self add"),
        (),
        _COMMON | _options("-G -p -L lockfile venv -k skip override config"),
    ),
    "pipenv": _Tool(("install",), (), _COMMON | _options("categories extra-pip-args pypi-mirror")),
    "pipx": _Tool(
        ("install", "inject"),
        ("run",),
        _COMMON - _options("-e editable -f") | _options("pip-args suffix spec preinstall with"),
    ),
}
#: Options whose value is itself installed; the last two name the package of a launched program.
_ADDING = _options("-w with preinstall from spec")
_REPLACING = _options("from spec")
#: Programs that run the rest of their line, and their options that take a value.
_WRAPPERS = {
    "sudo": _options("-u -g -h -p -C -D -R -T -U user group"),
    "doas": _options("-u -C"),
    "env": _options("-u -C unset chdir"),
    "nice": _options("-n"),
    "timeout": _options("-k -s signal kill-after"),
    **dict.fromkeys(("time", "nohup", "exec", "command", "!", "{"), _options("")),
    **dict.fromkeys(("if", "then", "elif", "else", "while", "until", "do"), _options("")),
}
_RUNNERS = ("poetry", "pdm", "pipenv", "hatch", "pixi", "conda", "mamba", "micromamba")
_RUNNER_OPTIONS = _options("-n name -p prefix -e environment")
#: Options that name an index, and their spelling in a requirement file.
_INDEXES = {
    **dict.fromkeys(_options("-i index-url default-index"), "--index-url"),
    **dict.fromkeys(_options("index extra-index-url"), "--extra-index-url"),
    **dict.fromkeys(_options("-f find-links"), "--find-links"),
}
_SHELLS = ("sh", "bash", "zsh", "dash")
_DEEPEST_NESTING = 8

_PROGRAM = re.compile(r"(.*?)[\d.]*(\.exe)?", re.DOTALL)
_PREAMBLE = re.compile(r"[A-Za-z_]\w*=.*|[\d.]+[smhd]?", re.DOTALL)
_REQUIREMENT = re.compile(
    r"(?P<name>[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?)(?P<extras>\s*\[[\w\s,.-]*\])?"
    r"(?:@(?P<at>latest|[\d^~<>=!*][^/:]*)|(?P<rest>\s*(?:[<>=!~(;].*)?))"
)
_FILES = (".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".tar", ".egg", ".txt", ".toml")


def installed_names(command: str) -> list[str]:
    """The names, as typed and each once. Paths, URLs, files and shell variables give none."""
    names: dict[str, str] = {}
    for requirement in _requirements(_in_script(command, 0)):
        names.setdefault(canonical(requirement["name"]), requirement["name"])
    return list(names.values())


def requirement_lines(command: str) -> list[str]:
    """The same with extras, versions and markers, each followed by its command's index options."""
    lines = (
        " ".join([_as_line(requirement), *_index_options(words)])
        for words in simple_commands(command)
        for requirement in _requirements(_in_command(words, 0))
    )
    return list(dict.fromkeys(lines))


def _index_options(words: list[str]) -> Iterator[str]:
    for _, option, value in _arguments(words, frozenset(_INDEXES)):
        if option in _INDEXES and value:
            yield f'{_INDEXES[option]} "{value}"'


def _requirements(operands: Iterable[str]) -> Iterator[re.Match[str]]:
    for operand in operands:
        match = _REQUIREMENT.fullmatch(operand.strip())
        if match and not match["name"].lower().endswith(_FILES):
            yield match


def _as_line(requirement: re.Match[str]) -> str:
    """Poetry and uv also take `name@version`; its ranges (`^1.2`) have no standard spelling."""
    version = requirement["at"]
    if version is None:
        return requirement[0]
    start = requirement["name"] + (requirement["extras"] or "")
    if version[0].isdigit():
        return f"{start}=={version}"
    return start + version if version.startswith(("<", ">", "==", "!=", "~=")) else start


def _in_script(text: str, depth: int) -> Iterator[str]:
    for words in simple_commands(text):
        yield from _in_command(words, depth)


def _in_command(words: list[str], depth: int) -> Iterator[str]:
    start = next((at for at, word in enumerate(words) if not _PREAMBLE.fullmatch(word)), None)
    if start is None or depth > _DEEPEST_NESTING:
        return
    program, rest = _program(words[start]), words[start + 1 :]
    if program in _WRAPPERS:
        yield from _in_command(_after_options(rest, _WRAPPERS[program]), depth + 1)
    elif program in _RUNNERS and rest[:1] == ["run"]:
        yield from _in_command(_after_options(rest[1:], _RUNNER_OPTIONS), depth + 1)
    elif program in _SHELLS and any(re.fullmatch(r"-[a-z]*c", word) for word in rest):
        yield from _in_script("".join(_after_options(rest, _options("-o"))[:1]), depth + 1)
    elif program == "python":
        yield from _in_command(_module_run_by(rest), depth + 1)
    elif program == "uvx":
        yield from _in_tool("uv", ["tool", "run", *rest], depth)
    elif program in _TOOLS:
        yield from _in_tool(program, rest, depth)


def _program(word: str) -> str:
    """`/usr/bin/pip3.12` and a notebook's `%pip` are `pip`; `{sys.executable}` is `python`."""
    name = re.split(r"[/\\]", word)[-1].lower()
    name = name.lstrip("!%") or name
    if name in ("py", "py.exe") or "executable" in name or re.match(r"pypy|\$\{?python", name):
        return "python"
    match = _PROGRAM.fullmatch(name)
    return match[1] if match else name


def _module_run_by(arguments: list[str]) -> list[str]:
    for at, word in enumerate(arguments):
        if flag := re.fullmatch(r"-[BEIOPSbdqsuv]*m(.*)", word):
            return [flag[1], *arguments[at + 1 :]] if flag[1] else arguments[at + 1 :]
        if word == "-c" or not (word.startswith("-") or arguments[at - 1] in ("-X", "-W")):
            break
    return []


def _after_options(words: list[str], valued: frozenset[str]) -> list[str]:
    return next((words[at:] for at, option, _ in _arguments(words, valued) if not option), [])


def _arguments(words: list[str], valued: frozenset[str]) -> Iterator[tuple[int, str, str]]:
    """Each argument's index, option ("" for an operand) and value."""
    remaining = enumerate(words)
    for at, word in remaining:
        if not word.startswith("-"):
            yield at, "", word
            continue
        option, equals, value = word.partition("=")
        if not word.startswith("--"):
            # Short options may be run together: `-Ur FILE`, `-rFILE`.
            end = next((i for i, c in enumerate(word) if i and f"-{c}" in valued), len(word) - 1)
            option, equals, value = f"-{word[end]}", "", word[end + 1 :]
        if option in valued and not (equals or value):
            value = next(remaining, (0, ""))[1]
        yield at, option, value


def _in_tool(program: str, words: list[str], depth: int) -> Iterator[str]:
    tool = _TOOLS[program]
    subcommand, words = _subcommand(tool, words)
    if not subcommand:
        return
    # To `uv add` and `uv run`, these are switches; elsewhere they take a value.
    switches = {"add": "editable", "run": "-m script", "tool install": "-e editable"}
    valued = tool.valued - _options(switches.get(subcommand, "") if program == "uv" else "")
    found: list[str] = []
    skip_operand = subcommand == "inject"  # which first names the environment to add to
    for at, option, value in _arguments(words, valued):
        if option in ("--no-index", "--help", "-h"):
            return
        if option in _ADDING:
            found += re.split(r",(?=\s*[A-Za-z])(?![^\[]*\])", value)
            skip_operand = skip_operand or option in _REPLACING
        elif not option:
            if (program, subcommand) == ("uv", "run"):
                found += _in_command(words[at:], depth + 1)
            elif not skip_operand and not (subcommand in tool.launches and value.endswith(".py")):
                found.append(value)
            if subcommand in tool.launches:
                break
            skip_operand = False
    yield from found


def _subcommand(tool: _Tool, words: list[str]) -> tuple[str, list[str]]:
    """The subcommand, if it is one that installs, and the words after it."""
    typed = ""
    for _ in range(2):
        words = _after_options(words, tool.valued)
        typed, words = " ".join([*typed.split(), *words[:1]]), words[1:]
        if typed in tool.installs + tool.launches:
            return typed, words
    return "", []
