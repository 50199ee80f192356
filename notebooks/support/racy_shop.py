"""A generated repository in which one commit makes a test flaky."""

import os

from support.scratch import Repo

# A real race would give every reader other runs. This one's luck is seeded by a count of the runs.
TEST = """
import os, random, shop
with open(os.environ["RACY_SHOP_RUNS"], "a") as runs:
    luck = random.Random(runs.tell())
    runs.write(".")
assert shop.LOCKED or luck.random() < 0.4, "two customers bought the last item"
"""


def generate() -> Repo:
    """A new repository with the tag v1.0, the branch main, and the test check_stock.py."""
    repo = Repo()
    os.environ["RACY_SHOP_RUNS"] = str(repo.path / ".git/runs")
    repo.commit("Open the shop", {"shop.py": "LOCKED = True", "check_stock.py": TEST})
    repo.git("tag", "v1.0")
    for chapter in range(1, 8):
        repo.commit(f"Write chapter {chapter}", {"MANUAL.md": f"{chapter} chapters"})
        if chapter == 4:
            repo.commit("Drop a slow lock", {"shop.py": "LOCKED = False"})
    return repo
