"""A backtest of a pytest suite, against bare pytest on the same ids in two fresh checkouts."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import header, medians, row

from howsure import sizing

sys.path.append(str(Path(__file__).parents[2] / "notebooks"))
from support.scratch import Repo

os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # Plugins would slow both, and hide our share.
compileall.compile_dir(Path(sizing.__file__).parents[1], quiet=1)  # as installing does
TEST = "def test_{0}():\n    time.sleep({1})\n    assert shop.price({0}) == {0}\n"
header(
    "300 generated tests",
    *("in the suite", "each test, ms", "bare pytest, s", "Python call", "command line"),
)
for total, seconds, miss in (300, 0, 0), (300, 0.01, 0), (2000, 0, 0.038):
    repo = Repo()
    tests = "import time, shop\n" + "".join(TEST.format(n, seconds) for n in range(20))
    files = {f"tests/test_{n}.py": tests for n in range(total // 20)}
    old = repo.commit("Old", files | {"shop.py": "def price(n): return n"})
    new = repo.commit("New", {"shop.py": "def price(n): return n + 0"})

    def call(repo=repo, old=old, new=new, miss=miss):
        result = sizing.backtest_pytest(old, new, repo=repo, miss=miss, seed=1, progress=False)
        assert result.passed
        return result

    def command(repo=repo, old=old, new=new, miss=miss):
        words = f"-m howsure backtest --pytest {old} {new} --miss {miss} --seed 1".split()
        subprocess.run([sys.executable, *words], cwd=repo, check=True, capture_output=True)

    ids = sorted(call().plan.checks)
    assert abs(len(ids) - 300) <= 2, len(ids)

    def bare(repo=repo, commits=(old, new), ids=ids):
        for commit in commits:
            with tempfile.TemporaryDirectory() as folder:
                repo.git("worktree", "add", "--detach", folder, commit)
                words = [sys.executable, "-m", "pytest", "-q", *ids]
                subprocess.run(words, cwd=folder, check=True, capture_output=True)

    base, *ours = medians(bare, call, command, repeats=3)
    row(f"{total:,}", f"{seconds * 1000:g}", f"{base:.1f}", *(f"{t / base:.2f}" for t in ours))
