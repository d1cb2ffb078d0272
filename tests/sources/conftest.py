import pytest

from tests.cases import Bench


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("APIVERIFY_DEBUG", "1")
    return Bench(tmp_path)
