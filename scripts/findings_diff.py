"""Show which findings a change to the checker adds and removes on real code.

    python scripts/findings_diff.py [--old REF] [--new REF] [--python ENVIRONMENT] TARGET...

A target is a project's folder, or the import name of a package in ENVIRONMENT, which is copied
into a project of its own. Each side is a git revision of this repository; by default the old one
is HEAD and the new one the working tree. Both run offline, with this Python's dependencies.

    + added      - removed      ~ the same place and code, in other words (with --messages)

The exit status is 1 if a finding was added or removed, or other files are left unchecked.
"""

import argparse
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parent.parent
PACKAGE = "flake8_apiverify"
# Not PYTHONPATH, which the checker would take for one of the project's own folders.
LAUNCH = f"import sys; sys.path.insert(0, sys.argv.pop(1)); from {PACKAGE}.cli import main; "
FINDING = re.compile(r"(.+?)(?::cell (\d+))?:(\d+):(\d+): (API\d+) (.*)")


class Spot(NamedTuple):
    path: str
    cell: int
    line: int
    column: int
    code: str

    def __str__(self):
        cell = f":cell {self.cell}" if self.cell else ""
        return f"{self.path}{cell}:{self.line}:{self.column}: {self.code}"


class Run(NamedTuple):
    messages: dict[Spot, str]
    #: A file that is no longer checked loses its findings without anything being mended.
    unchecked: set[str]


def fail(message):
    print(message, file=sys.stderr)
    sys.exit(2)


def unpack(repository, revision, folder):
    """Lay the package in `folder`. Even the working tree is copied, as edits may go on."""
    if revision is None:
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(repository / PACKAGE, folder / PACKAGE, ignore=skipped)
        return folder
    command = ["git", "archive", "--format=zip", "--end-of-options", revision, PACKAGE]
    done = subprocess.run(command, cwd=repository, capture_output=True)
    if done.returncode:
        fail(f"{revision}: {done.stderr.decode(errors='replace').strip()}")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    return folder


def project_for(target, environment, folder):
    if os.path.isdir(target):
        return Path(target).resolve()
    if environment is None or not target.isidentifier():
        fail(f"{target} is no folder; for an installed package, give --python and its import name")
    sites = [*environment.glob("lib/python*/site-packages"), environment / "Lib" / "site-packages"]
    places = (site / name for site in sites for name in (target, f"{target}.py"))
    source = next(filter(Path.exists, places), None)
    if source is None:
        fail(f"{target} is neither a folder nor installed in {environment}")
    folder.mkdir()
    (folder / "pyproject.toml").write_text("")
    if source.is_dir():
        shutil.copytree(source, folder / target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(source, folder)
    return folder


def check(checker, project, options):
    command = [sys.executable, "-P", "-c", f"{LAUNCH}sys.exit(main())", checker, "check"]
    done = subprocess.run(
        [*command, "--offline", "--fail-on=never", *options, "."],
        cwd=project,
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        fail(f"{done.stderr[-2000:]}\nthe {checker.name} checker failed on {project}")
    messages = {}
    for match in filter(None, map(FINDING.fullmatch, done.stdout.split("\n"))):
        numbers = (int(number or 0) for number in match.group(2, 3, 4))
        messages[Spot(os.path.normpath(match[1]), *numbers, match[5])] = match[6]
    return Run(messages, {line for line in done.stderr.split("\n") if "not checked" in line})


def differences(old, new, with_messages):
    """Each sign, with the spot and its message."""
    for spot in sorted(old.keys() | new.keys()):
        if spot not in new:
            yield "-", spot, old[spot]
        elif spot not in old:
            yield "+", spot, new[spot]
        elif with_messages and old[spot] != new[spot]:
            yield "~", spot, f"{new[spot]}\n      was: {old[spot]}"


def quote(project, spot):
    lines = [] if spot.cell else (project / spot.path).read_bytes().splitlines()
    return b"".join(lines[spot.line - 1 : spot.line]).decode(errors="replace").strip()[:160]


def compare(target, project, old, new, with_messages):
    """Print how the runs differ, and return the count of each sign and code."""
    counts = Counter()
    print(f"== {target}: {len(old.messages)} -> {len(new.messages)} findings")
    for sign, spot, message in differences(old.messages, new.messages, with_messages):
        counts[sign, spot.code] += 1
        print(f"{sign} {spot} {message}")
        if line := quote(project, spot):
            print(f"      {line}")
    for sign, only in (("-", old.unchecked - new.unchecked), ("+", new.unchecked - old.unchecked)):
        for notice in sorted(only):
            counts[sign, "notice"] += 1
            print(f"{sign} {notice}")
    sys.stdout.flush()
    return counts


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("targets", nargs="+", metavar="TARGET", help="a project's folder or an installed package")
    add("--old", default="HEAD", metavar="REF", help="default: HEAD")
    add("--new", metavar="REF", help="default: the working tree")
    add("--python", type=Path, metavar="ENVIRONMENT", help="default: each project's own")
    add("--select", metavar="CODES", help="compare only these codes")
    add("--messages", action="store_true", help="also show findings whose words changed")
    add("--repository", type=Path, default=REPOSITORY, help="another checkout of the checker")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    environment = arguments.python and arguments.python.absolute()
    given = {"python": environment, "select": arguments.select}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    counts = Counter()
    with tempfile.TemporaryDirectory(prefix="apiverify-diff-") as folder:
        scratch = Path(folder).resolve()
        checkers = [
            unpack(arguments.repository, revision, scratch / side)
            for side, revision in (("old", arguments.old), ("new", arguments.new))
        ]
        projects = [
            project_for(target, environment, scratch / f"project-{number}")
            for number, target in enumerate(arguments.targets)
        ]
        for target, project in zip(arguments.targets, projects, strict=True):
            old, new = (check(checker, project, options) for checker in checkers)
            counts += compare(target, project, old, new, arguments.messages)
    totals = ", ".join(f"{sign}{count} {code}" for (sign, code), count in sorted(counts.items()))
    print(f"== in all: {totals or 'no change'}")
    return any(sign != "~" for sign, _ in counts)


if __name__ == "__main__":
    sys.exit(main())
