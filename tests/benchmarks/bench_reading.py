"""Reading ten times as many generated results, in each format. Times are the processor's.

The arguments, if any, are the smaller size and the number of rounds.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from timing import header, row

from howsure._read.benchmarks import identified
from howsure._read.reading import read, uncollected


def lines(template, head=""):
    return lambda size: head + "".join(template.format(n=n) + "\n" for n in range(size))


def entries(entry, document):
    return lambda size: json.dumps(document([entry(f"b{n}") for n in range(size)]))


METRIC = {"score": 1, "scoreUnit": "ms/op", "rawData": [[1, 2]]}
LAUNCH = {"IterationMode": "Workload", "IterationStage": "Result", "LaunchIndex": 1}
BENCHMARKS = {
    "Go": lines("BenchmarkB{n}-2 \t 100\t 12 ns/op"),
    "cargo bench": lines("test b{n} ... bench: 1,200 ns/iter (+/- 24)"),
    "Criterion, text": lines("b{n}  time:   [1 ms 2 ms 3 ms]"),
    "hyperfine": entries(lambda b: {"command": b, "times": [1]}, lambda all: {"results": all}),
    "pyperf": entries(
        lambda b: {"metadata": {"name": b}, "runs": [{"values": [1]}]},
        lambda all: {"benchmarks": all},
    ),
    "pytest-benchmark": entries(
        lambda b: {"fullname": b, "stats": {"median": 1}}, lambda all: {"benchmarks": all}
    ),
    "asv": entries(
        lambda b: (f"time_{b}", [[1]]),
        lambda all: {"commit_hash": "a", "result_columns": ["result"], "results": dict(all)},
    ),
    "Google Benchmark": entries(
        lambda b: {"name": b, "real_time": 1, "time_unit": "ms"}, lambda all: {"benchmarks": all}
    ),
    "JMH": entries(
        lambda b: {"benchmark": b, "mode": "avgt", "threads": 1, "primaryMetric": METRIC}, list
    ),
    "JMH, CSV": lines("b{n},avgt,1,5,ms/op", "Benchmark,Mode,Threads,Score,Unit\n"),
    "Criterion, CSV": lines(
        "g,f,9,{n},ns,10", "group,function,value,sample_measured_value,unit,iteration_count\n"
    ),
    "Vitest": entries(
        lambda b: {"name": b, "median": 1},
        lambda all: {"files": [{"groups": [{"fullName": "g", "benchmarks": all}]}]},
    ),
    "BenchmarkDotNet": entries(
        lambda b: {"FullName": b, "Measurements": [LAUNCH | {"Operations": 1, "Nanoseconds": 9}]},
        lambda all: {"Benchmarks": all},
    ),
    "table": lines("b{n},1.{n}", "name,time (ms)\n"),
}
TESTS = {
    "JUnit": lambda size: lines('<testcase name="t{n}"/>', "<testsuite>")(size) + "</testsuite>",
    "Go": lines('{{"Action":"pass","Package":"p","Test":"T{n}"}}'),
    "TAP": lines("ok {n} - t{n}\n  ---\n  duration_ms: 1\n  ..."),
    "table": lines("t{n},pass", "id,outcome\n"),
}


@uncollected()  # as in a comparison
def seconds(path, kind):
    start = time.process_time()
    identified(read("results", path, kind).measures)
    return time.process_time() - start


SIZE, ROUNDS = map(int, sys.argv[1:] or (20_000, 7))
header("Reading results", "of", "format", f"{SIZE:,}, s", f"{10 * SIZE:,}, s", "ratio")
with tempfile.TemporaryDirectory() as folder:
    for kind, formats in ("benchmarks", BENCHMARKS), ("tests", TESTS):
        for name, write in formats.items():
            paths = [Path(folder, str(size)) for size in (SIZE, 10 * SIZE)]
            for path in paths:
                path.write_text(write(int(path.name)))
            # The small file is read ten times, so that both meet as much of the machine's noise.
            rounds = [
                (sum(seconds(paths[0], kind) for _ in range(10)) / 10, seconds(paths[1], kind))
                for _ in range(ROUNDS)
            ]
            small, large = map(median, zip(*rounds, strict=True))
            ratio = median(many / few for few, many in rounds)
            row(kind, name, f"{small:.2f}", f"{large:.2f}", f"{ratio:.1f}")
