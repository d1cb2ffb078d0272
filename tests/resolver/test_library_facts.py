"""Each bundled fact changes a verdict, and no more than it should. Libraries are look-alikes."""

import json
import re

import pytest

from tests.cases import Bench
from tests.support import REPOSITORY

FACTS = json.loads((REPOSITORY / "flake8_apiverify/data/facts.json").read_text("utf-8"))
DOCUMENTED = [(top, name) for top, names in FACTS["documented"].items() for name in names]
#: Objects of the standard library that have the names which their module does not.
HOLDERS = {
    "ast": "ast.Name",
    "ctypes": "ctypes.CDLL('c')",
    "_ctypes": "ctypes.c_int()",
    "gettext": "gettext.GNUTranslations()",
}
SERVING = "\n    def __getattr__(self, name):\n        return name\n"


@pytest.fixture(scope="module")
def codes(tmp_path_factory, shared_cache):
    bench, modules = Bench(tmp_path_factory.mktemp("facts")), {"shop": ""}
    for key in (*FACTS["proxies"], *FACTS["serves-data"]):
        top, name = key.split(".")
        modules[top] = f"{modules.get(top, '')}class {name}:{SERVING}"
    for top in ("django", "sqlalchemy", "numpy", "shop"):
        names = [*FACTS["documented"].get(top, FACTS["documented"][""]), "_other"]
        modules[top] = f"{modules.get(top, '')}class Thing:\n    {' = '.join(names)} = 1\n"
    modules["shop"] += f"class Server:{SERVING}"
    bench.install({f"{top}/__init__.py": text for top, text in modules.items()})
    checker = bench.checker(cache_dir=str(shared_cache), offline=True)

    def codes(text):
        tops = sorted(set(re.findall(r"(?<![\w.])(\w+)\.", text)) - {"x"})
        result = checker.check(str(bench.root / "app.py"), f"import {', '.join(tops)}\n{text}")
        assert not result.problem
        return [one.code for one in result.findings]

    return codes


@pytest.mark.parametrize("dotted", FACTS["present"])
def test_present(codes, dotted):
    assert (codes(dotted), codes(f"{dotted.rpartition('.')[0]}.zzz")) == ([], ["API001"])


@pytest.mark.parametrize("dotted", FACTS["open"])
def test_open(codes, dotted):
    dotted = dotted.lstrip("_")  # A class of `_asyncio` is known by its public name.
    assert codes(f"def f(x: {dotted}): x.zzz") == []
    assert codes(f"def f(x: {dotted}): x.zzz()") == ["API001"]
    assert codes(f"{dotted}.zzz") == ["API001"]


@pytest.mark.parametrize("dotted", FACTS["proxies"])
def test_a_proxy_is_judged_as_what_it_stands_for(codes, dotted):
    assert codes(f"def f(x: {dotted} | str): x.upper(), x.zzz()") == ["API001"]
    assert codes("def f(x: shop.Server | str): x.zzz()") == []


@pytest.mark.parametrize("dotted", FACTS["serves-data"])
def test_data_may_be_read_but_not_called(codes, dotted):
    assert (codes(f"{dotted}().zzz"), codes(f"{dotted}().zzz()")) == ([], ["API001"])
    assert codes("shop.Server().zzz()") == []


@pytest.mark.parametrize(("top", "name"), DOCUMENTED)
def test_documented(codes, top, name):
    if top in HOLDERS or top in ("os", "sys", "ssl"):
        owners = [top.lstrip("_"), *filter(None, [HOLDERS.get(top)])]
        # Some are in other versions of Python only; none may be called private.
        assert "API004" not in codes("\n".join(f"{owner}.{name}" for owner in owners))
    else:
        owner = f"{top or 'shop'}.Thing()"
        assert (codes(f"{owner}.{name}"), codes(f"{owner}._other")) == ([], ["API004"])


@pytest.mark.parametrize(("dotted", "prefix"), FACTS["prefixed"].items())
def test_a_prefix_makes_a_method_for_each_name_that_is_given(codes, dotted, prefix):
    text = f"def f(x: {dotted}): x.{prefix}list(), x.{prefix}zzz(), 'list'"
    assert codes(text) == ["API001"]


@pytest.mark.parametrize(
    ("top", "key", "types"),
    [(top, key, types) for top, rows in FACTS["types"].items() for key, types in rows.items()],
)
def test_a_listed_type_replaces_the_declared_one(tmp_path, top, key, types):
    bench, (cls, member) = Bench(tmp_path), key.split(".")
    used = member.replace("*", "inherited")
    declared = f"def {used[:-2]}(self) -> int: ..." if used.endswith("()") else f"{used}: int"
    is_inherited = "*" in member
    files = {
        f"{top}/__init__.py": f"class Base:\n    {declared if is_inherited else 'pass'}\n"
        f"class {cls}(Base):\n    right = 1\n    {'pass' if is_inherited else declared}\n"
    }
    for module, _, name in (dotted.rpartition(".") for dotted in types if dotted != f"{top}.{cls}"):
        path = f"{module.replace('.', '/')}/__init__.py"
        files[path] = f"{files.get(path, '')}class {name}:\n    right = 1\n"
    bench.install(files)
    found = bench.findings(f"import {top}\nx = {top}.{cls}().{used}\nx.right\nx.bit_length")
    assert [one.line for one in found] == ([4] if types else [])
