"""Reading ten times as many generated rows, for each kind of table. Times are the processor's.

The arguments, if any, are the smaller size and the number of rounds.
"""

import datetime
import io
import sys
import time
from statistics import median

import pandas as pd
from scipy import stats
from timing import header, row

from howsure import bisection, randomness, sizing
from howsure._read.past_runs import read_past

START = datetime.datetime(2024, 3, 1)


def text(head, line):
    return lambda size: "\n".join([head, *map(line, range(size))]).encode()


def history(date, unit=""):
    def line(n):
        return f"c{n // 5},{START + datetime.timedelta(hours=n // 5):{date}},b{n % 5},1.{n}{unit}"

    return text("commit,date,benchmark,value", line)


def workbook(size):
    file = io.BytesIO()
    pd.DataFrame({"id": [f"c{n}" for n in range(size)], "seconds": 1.5}).to_excel(file, index=False)
    return file.getvalue()


def plan(size):
    return sizing.plan([f"c{n}" for n in range(size)], share=1 / size, seed=0).to_csv().encode()


def numbers(file):
    return randomness.read_draws(file, stats.expon())


TABLES = {
    "inventory": (sizing.read_inventory, text("id,steps,seconds", lambda n: f"é{n},s{n % 99},{n}")),
    "inventory, xlsx": (sizing.read_inventory, workbook),
    "plan": (sizing.read_plan, plan),
    "reference": (randomness.read_reference, text("outcome,weight", lambda n: f"o{n},{n}")),
    "draws": (randomness.read_draws, text("value", lambda n: f"0.{n}")),
    "draws, decimal commas": (numbers, text("n;value", lambda n: f"{n};0,{n}")),
    "builds": (bisection.read_builds, text("build,score", lambda n: f"v{n},1.{n}")),
    "history, ISO dates": (bisection.read_history, history("%F %T")),
    "history, 31.03.2024 and units": (bisection.read_history, history("%d.%m.%Y %R", " ms")),
    "past runs": (read_past, text("run,id,outcome", lambda n: f"{n // 100},t{n % 100},pass")),
}


def seconds(read, content):
    start = time.process_time()
    read(io.BytesIO(content))
    return time.process_time() - start


SIZE, ROUNDS = map(int, sys.argv[1:] or (10_000, 7))
header("Reading tables", "table", f"{SIZE:,} rows, s", f"{10 * SIZE:,} rows, s", "ratio")
for name, (read, write) in TABLES.items():
    few, many = write(SIZE), write(10 * SIZE)
    seconds(read, few)
    rounds = [(seconds(read, few), seconds(read, many)) for _ in range(ROUNDS)]
    small, large = map(median, zip(*rounds, strict=True))
    row(name, f"{small:.2f}", f"{large:.2f}", f"{median(b / a for a, b in rounds):.1f}")
