"""Small generated histories, and a scan of one by the command, the package and an upload."""

import hashlib
import io
import json
import shutil

import numpy as np
import pandas as pd
from click.testing import CliRunner

from howsure import bisection
from howsure.cli import main

COMMITS = [hashlib.sha256(b"%d" % build).hexdigest()[:10] for build in range(800)]
CODES = {"no regression": 0, "regression": 1, "inconclusive": 3}
DAY = 86_400_000  # ms


def levels(*stretches, seed=0):
    """Each stretch is a level and the builds for which it lasts. The noise is 1%."""
    values = np.concatenate([np.full(builds, float(level)) for level, builds in stretches])
    return (values * np.random.default_rng(seed).normal(1, 0.01, len(values))).round(3)


def days(builds, each=1):
    """The dates of builds, with so many on each day."""
    return pd.date_range("2024-03-01", periods=builds).astype(str).repeat(each)[:builds]


def table(**columns):
    rows = pd.DataFrame(columns)
    return rows if "commit" in rows else rows.assign(commit=COMMITS[: len(rows)])


def data_js(runs, tool="go"):
    """Each run is a commit, and its results as (name, value) or (name, value, extra)."""
    entries = [
        {
            "commit": {"id": commit},
            "date": day * DAY,
            "tool": tool,
            "benches": [
                dict(zip(["name", "value", "extra"], each, strict=False), unit="ns/op")
                for each in results
            ],
        }
        for day, (commit, results) in enumerate(runs)
    ]
    return f"window.BENCHMARK_DATA = {json.dumps({'entries': {'Suite': entries}})}"


def scanned(folder, history, order=None, higher=None):
    """The scan of a frame, a text or a dict of files, which is the same whichever way it goes."""
    path = sent = folder / "history"
    if isinstance(history, dict):
        path.mkdir()
        for name, text in history.items():
            (path / name).write_text(text)
        sent = folder / shutil.make_archive(str(path), "zip", path)
    else:
        path.write_text(history if isinstance(history, str) else history.to_csv(index=False))
    upload = io.BytesIO(sent.read_bytes())
    upload.name = sent.name
    found = bisection.scan(bisection.read_history(path, order=order), higher_is_better=higher)
    assert bisection.read_history(upload, order=order).equals(
        bisection.read_history(path, order=order)
    )
    flags = ["--order", order] if order else []
    if higher is not None:
        flags += ["--higher-is-better" if higher else "--lower-is-better", "*"]
    done = CliRunner().invoke(main, ["scan", str(path), *flags])
    assert done.exit_code == CODES[found.outcome], done.output
    assert found.answer.listing in done.output
    return found


def asked(found):
    return {step.argument for step in found.answer.steps} - {""}
