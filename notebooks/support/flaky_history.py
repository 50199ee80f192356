"""A generated history of a shop's test suite, as the JUnit reports of 200 runs."""

import random
from pathlib import Path

FLAKY = {"checkout": 0.12, "upload": 0.06, "search": 0.03, "login": 0.01, "invoice": 0.01}
TESTS = [*FLAKY, "export", *(f"page_{number}" for number in range(94))]
BREAKS = 188  # the run from which export fails every time


def write(folder: str) -> Path:
    """Write a report for each run, and return the folder."""
    rng = random.Random(1)
    for run in range(1, 201):
        rates = FLAKY | {"export": run >= BREAKS}
        results = {test: "<failure/>" * (rng.random() < rates.get(test, 0)) for test in TESTS}
        cases = "".join(
            f'<testcase name="{test}">{text}</testcase>' for test, text in results.items()
        )
        Path(folder, f"run-{run}.xml").write_text(f"<testsuite>{cases}</testsuite>")
    return Path(folder)
