import importlib.metadata
import pkgutil
import re
import sys

import pytest

from flake8_apiverify import library_facts
from flake8_apiverify.findings import Repair
from flake8_apiverify.history import curated, timelines
from flake8_apiverify.history.changes import numbers, split

PACKAGES = sorted(curated.sections())
#: Where the classes that have replacements are, since a key names only the top-level module.
HOMES = {"xml": "xml.etree.ElementTree"}
NOT_EVERYWHERE = ("tkinter", "winreg")


def changes(history, package):
    for symbol, row in curated.rows(package).items():
        version = "0" if row.when.startswith("+") else row.when.strip("!")
        yield symbol, row, history.explain(package, version, [symbol])


@pytest.mark.parametrize("package", PACKAGES)
def test_every_row_is_well_formed_and_delivered(history, package):
    assert timelines.bundled(package)
    for symbol, row, change in changes(history, package):
        assert re.fullmatch(r"[\w.]+|\w+:[\w.]+(\(\w+\))?", symbol)
        assert re.fullmatch(r"\+\d+\.\d+|\d+\.\d+(\+\d+\.\d+)?!?", row.when), symbol
        assert change.version == row.when.strip("+!").partition("+")[0]
        assert change.advice or change.kind == "added"
        assert bool(change.repair) == row.advice.startswith(("=", "~"))
        if change.repair:
            name, module = change.repair.name, change.repair.module
            assert all(p.isidentifier() for p in f"{module}.{name}".strip(".").split(".")), symbol
            assert module or name != split(symbol)[1]


def is_at_hand(package, version):
    if package == "python":
        return True
    try:
        return numbers(importlib.metadata.version(package)) >= numbers(version)
    except importlib.metadata.PackageNotFoundError:
        return False


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("package", PACKAGES)
def test_replacements_resolve_where_the_library_is_at_hand(history, package):
    for symbol, _, change in changes(history, package):
        owner, repair = split(symbol)[0], change.repair
        if not repair or owner.endswith("()") or not is_at_hand(package, change.version):
            continue
        top, _, cls = owner.partition(":")
        place = repair.module or f"{HOMES.get(top, top)}.{cls}".strip(".")
        is_own = package == "python" or repair.module.partition(".")[0] in sys.stdlib_module_names
        if (is_own or not (cls or repair.module)) and not place.startswith(NOT_EVERYWHERE):
            pkgutil.resolve_name(f"{place}.{repair.name}".strip("."))


@pytest.mark.parametrize("package", PACKAGES)
def test_no_row_dates_a_removal_after_the_releases_do(history, package):
    """It may be earlier, since a stub or a shim can outlive the name."""
    for symbol, _, change in changes(history, package):
        events = timelines.bundled(package).events(symbol)
        if change.kind == "removed" and events and events[-1].kind == "removed":
            assert numbers(change.version) <= numbers(events[-1].version), symbol


SAFE = [
    ("numpy", "numpy.NaN", Repair("nan", "", True), "use 'numpy.nan'"),
    ("numpy", "numpy.float", Repair("float", "builtins", True), "use 'float'"),
    ("numpy", "numpy.product", Repair("prod", "", True), "use 'numpy.prod'"),
    ("pandas", "pandas:Series.iteritems", Repair("items", "", True), "use 'items'"),
    ("pandas", "pandas:DataFrame.applymap", Repair("map", "", True), "use 'map'"),
    ("pandas", "pandas:DataFrame.append", None, "use 'pandas.concat'"),
    ("pillow", "PIL.Image.ANTIALIAS", Repair("LANCZOS", "", True), "use 'PIL.Image.LANCZOS'"),
    ("python", "urllib2", None, "use 'urllib.request' and 'urllib.error'"),
    ("python", "Queue", Repair("", "queue", True), "use 'queue'"),
    ("python", "time.clock", Repair("perf_counter"), "use 'time.perf_counter'"),
    (
        "python",
        "collections.Mapping",
        Repair("Mapping", "collections.abc", True),
        "use 'collections.abc.Mapping'",
    ),
]


@pytest.mark.parametrize(("package", "symbol", "repair", "advice"), SAFE)
def test_repairs(history, package, symbol, repair, advice):
    change = history.explain(package, "99.0", [symbol])
    assert (change.repair, change.advice) == (repair, advice)


def test_a_row_says_nothing_of_earlier_versions(history):
    assert history.explain("pandas", "1.5.3", ["pandas:DataFrame.append"]) is None


def test_a_name_that_came_back(history):
    found = [history.explain("numpy", version, ["numpy.bool"]) for version in ("1.26", "2.0")]
    assert [change and change.version for change in found] == ["1.24", None]


def test_only_what_cannot_be_a_column_is_certain(history):
    names = ["ix", "iteritems", "append", "lookup", "mad", "first", "last"]
    found = {name: history.explain("pandas", "3.1", [f"pandas:DataFrame.{name}"]) for name in names}
    assert [name for name, change in found.items() if change.is_certain] == ["ix", "iteritems"]


def test_each_shim_has_its_removal(history):
    for symbol in library_facts._tables()["shims"]:
        assert history.explain(symbol.partition(".")[0], "99.0", [symbol]).is_certain
