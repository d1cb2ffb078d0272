import pytest

from flake8_apiverify.cache import Cache
from flake8_apiverify.history import History
from flake8_apiverify.notices import Notices


@pytest.fixture
def cache(tmp_path):
    return Cache(str(tmp_path / ".cache"), Notices())


@pytest.fixture
def history(cache):
    return History(cache)
