import itertools
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from support.scratch import Repo

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def outside():
    """The folder of published data, which is not part of this repository."""
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("the outside data in ../shared/data is absent")
    return folder


@pytest.fixture
def repo():
    return Repo()


@pytest.fixture
def dice():
    return Counter(sum(sorted(roll)[1:]) for roll in itertools.product(range(1, 7), repeat=4))


@pytest.fixture
def three_dice():
    return Counter(map(sum, itertools.product(range(1, 7), repeat=3)))


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Journals that nobody named go here, not into the developer's own cache."""
    folder = tmp_path_factory.getbasetemp() / "cache"
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "howsure"
