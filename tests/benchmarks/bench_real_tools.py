"""pytest-benchmark and `go test -bench`, on a repository with one slowdown among five benchmarks.

Each comparison's own `howsure bisect` command is then run as printed. Go must be on the PATH.
"""

import json
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from timing import header, row

sys.path.append(str(Path(__file__).parents[2] / "notebooks"))
from support.scratch import Repo

NAMES = "Parse", "Decode", "Encode", "Sort", "Render"


def python(slow):
    code = [
        f"def {n}(): return sum(range({2600 if slow and n == 'Decode' else 2000}))" for n in NAMES
    ]
    tests = [f"def test_{name}(benchmark): benchmark(shop.{name})" for name in NAMES]
    return {"shop.py": "\n".join(code), "test_shop.py": "\n".join(["import shop", *tests])}


def go(slow):
    work = "var Sink int\nfunc work(n int) { for i := 0; i < n; i++ { Sink = Sink*31 + i } }"
    code = [f"func {n}() {{ work({2600 if slow and n == 'Decode' else 2000}) }}" for n in NAMES]
    tests = [f"func Benchmark{n}(b *testing.B) {{ for range b.N {{ {n}() }} }}" for n in NAMES]
    return {
        "go.mod": "module example.com/shop\n\ngo 1.22\n",
        "shop.go": "\n".join(["package shop", work, *code]),
        "shop_test.go": "\n".join(["package shop", 'import "testing"', *tests]),
    }


PYTEST = (  # without the other plugins here, which are slow to load
    f"env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p benchmark "
    "--benchmark-max-time=0.02 --benchmark-json=out.json"
)
TOOLS = {
    "pytest-benchmark": (python, ["--results", "out.json", "--command", PYTEST]),
    "go test": (go, ["--metric", "--command", "go test -bench . -benchmem -benchtime 20ms"]),
}


def howsure(repo, *words):
    command = [sys.executable, "-m", "howsure", *words]
    return subprocess.run(command, cwd=repo, stdout=subprocess.PIPE, text=True).stdout


header("Real tools", "tool", "failed", "passed", "runs", "seconds", "bisect finds the commit")
for tool, (files, how) in TOOLS.items():
    if files is go and not shutil.which("go"):
        row(tool, "not measured: Go is not installed")
        continue
    repo, start = Repo(), time.monotonic()
    commits = [repo.commit(f"Change {place}", files(place >= 5)) for place in range(8)]
    found = json.loads(
        howsure(
            repo,
            "compare",
            "HEAD~7",
            "HEAD",
            "--tolerance",
            "10%",
            "--rare",
            "none",
            "--json",
            *how,
        )
    )
    seconds, values = time.monotonic() - start, found["values"]
    failed = [f"{v['name']}, {v['change']:+.0%}" for v in values if v["verdict"] == "increase"]
    passed = sum(value["verdict"] == "within tolerance" for value in values)
    culprit = howsure(repo, *shlex.split(found["sentence"].splitlines()[-1])[1:]).split()[-1]
    right = "yes" if culprit == commits[5] else "no"
    row(
        tool,
        "; ".join(failed),
        f"{passed} of {len(values)}",
        found["runs"],
        f"{seconds:.0f}",
        right,
    )
