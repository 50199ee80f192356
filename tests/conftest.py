import itertools
import os
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from support.scratch import Repo

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """Journals that nobody named go to a folder of this worker's, not to the developer's cache."""
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["XDG_CACHE_HOME"] = folder.name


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


@pytest.fixture
def cache():
    return Path(os.environ["XDG_CACHE_HOME"], "howsure")
