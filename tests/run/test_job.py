"""Every long job has the same shell."""

import contextlib
import os
import re
import time
from types import SimpleNamespace

import pytest

from howsure import bisection, regression, sizing
from howsure._base.private import cache_folder
from howsure._run import locks
from howsure.bisection import explorers

JOBS = {
    "backtest": (
        sizing,
        lambda run, **more: sizing.backtest(["a", "b", "c", "d"], bool, run, **more),
    ),
    "compare": (
        regression,
        lambda run, **more: regression.compare(lambda: 1, lambda: run(1), rare=None, **more),
    ),
    "bisect": (bisection, lambda run, **more: bisection.bisect(range(99), run, **more)),
    "bisect_noisy": (
        bisection,
        lambda run, **more: bisection.bisect_noisy(range(9), run, seed=1, **more),
    ),
    "find_changes": (bisection, lambda run, **more: bisection.find_changes(range(9), run, **more)),
}


PINNED = "bisect", "bisect_noisy", "find_changes"  # They rerun what their answer rests on.


@pytest.mark.parametrize("name", JOBS)
def test_a_journal_that_nobody_named_resumes_only_if_pinned(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (topic, job), calls = JOBS[name], []

    def run(what):
        calls.append(what)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return bool(what)

    def resumes(journal):
        capsys.readouterr()
        result = job(run, journal=journal, progress=True)
        assert topic.load(result.journal).to_frame().equals(result.to_frame())
        return "Resuming the" in capsys.readouterr().err

    with pytest.raises(KeyboardInterrupt) as interrupt:
        job(run, journal=True)
    stopped = re.search(r"\S+\.jsonl", interrupt.value.__notes__[0])[0]
    assert resumes(True) == (name in PINNED)
    assert not resumes(True)  # That job has finished.
    if name not in PINNED:
        assert resumes(stopped)
    with pytest.raises(ValueError, match="journal is 3; give a file's path, or True"):
        job(run, journal=3)


def test_a_search_by_hand_resumes_until_it_is_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def page():
        return explorers.by_hand(range(5), known={0: True, 4: False}, confirm=0, journal=True)

    page()._controls["known"].buttons["Good"].click()
    live = page()
    assert bisection.load(live.result.journal).runs == live.result.runs == 1
    live._controls["known"].buttons["Bad"].click()
    assert (live.result.culprit, page().result.runs) == (3, 0)


def test_a_converted_score_is_what_a_journal_of_version_1_holds(repo):
    repo.commit("One", {"n": "390 usec"}), repo.commit("Two", {"n": "20.1 msec"})
    scores = bisection.bisect_git(repo, "HEAD~", "HEAD", "cat n", metric=True).to_frame()["result"]
    assert scores.tolist()[:2] == [390, 20100.000000000004]


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """An empty cache, and a folder from which no job has run."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clock(monkeypatch):
    """The seconds that have passed, as budgets see them."""
    now = SimpleNamespace(seconds=0, strftime=time.strftime)
    now.monotonic = lambda: now.seconds
    monkeypatch.setattr("howsure._run.job.time", now)
    monkeypatch.setattr("howsure._run.executors.time", now)
    return now


@pytest.mark.parametrize("name", JOBS)
def test_a_job_whose_time_is_up_is_found_and_goes_on(name, afresh, clock, capsys):
    topic, job = JOBS[name]

    def run(what):
        clock.seconds += 1
        return bool(what)

    with pytest.raises(ValueError, match=r"There is no .* or give a journal's path"):
        topic.load()
    early = job(run, journal=True, max_seconds=2)
    assert clock.seconds == 2
    assert not getattr(early, "passed", False)
    assert getattr(early, "culprit", None) is None
    assert ("the same call resumes" in capsys.readouterr().err) == (name in PINNED)
    assert topic.load().to_frame().equals(early.to_frame())
    assert "last run on" in capsys.readouterr().err
    whole = job(run, journal=True if name in PINNED else early.journal, progress=True)
    assert "Resuming the" in capsys.readouterr().err
    assert topic.load().journal == whole.journal
    assert "unfinished " not in capsys.readouterr().err
    assert len(whole.to_frame()) >= len(early.to_frame())
    assert clock.seconds > 2
    with pytest.raises(ValueError, match="max_seconds is 0"):
        job(run, max_seconds=0)


@pytest.mark.parametrize("tracked", [False, True])
def test_a_fresh_start_is_explained_and_jupyter_causes_none(
    tracked, repo, afresh, monkeypatch, capsys
):
    repo.commit("Start", {"size": "1"} | ({"my [1].ipynb": "{}"} if tracked else {}))
    monkeypatch.setenv("JPY_SESSION_NAME", f"{os.fspath(repo)}/my [1].ipynb")

    def said(runs, command="cat size"):
        regression.compare_revisions(
            repo, command=command, metric=True, max_runs=runs, journal=True
        )
        return capsys.readouterr().err

    assert said(2) == ""
    repo.write({"my [1].ipynb": "{ }", "a/.ipynb_checkpoints/b-checkpoint.py": ""})
    assert said(4) == ""
    repo.write({"other.ipynb": "{}", "size": "2"})
    assert "unfinished: 'other.ipynb' appeared and 'size' changed." in said(6)
    assert "the jobs differ in 'command'" in said(8, "cat ./size")
    assert "budget was spent" in said(8, "cat ./size")
    with contextlib.ExitStack() as running:  # as in another notebook
        for path in cache_folder().glob("unfinished-*"):
            assert locks.taken(running.enter_context(path.open("rb", buffering=0)))
        last = max(cache_folder().glob("unfinished-*"), key=os.path.getmtime)
        last.touch()
        assert said(2, "cat ././size") == ""
