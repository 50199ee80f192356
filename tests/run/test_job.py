"""Every long job has the same shell."""

import pytest

from howsure import bisection, regression, sizing
from howsure.bisection import explorers

JOBS = {
    "backtest": (
        sizing,
        lambda run, **more: sizing.backtest(["a", "b", "c", "d"], bool, run, **more),
    ),
    "compare": (regression, lambda run, **more: regression.compare(int, lambda: run(1), **more)),
    "bisect": (bisection, lambda run, **more: bisection.bisect(range(99), run, **more)),
    "bisect_noisy": (bisection, lambda run, **more: bisection.bisect_noisy(range(9), run, **more)),
    "find_changes": (bisection, lambda run, **more: bisection.find_changes(range(9), run, **more)),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_journal_that_nobody_named_resumes_once_and_reopens(name, tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    (topic, job), calls = JOBS[name], []

    def run(what):
        calls.append(what)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return bool(what)

    with pytest.raises(KeyboardInterrupt) as interrupt:
        job(run, journal=True)
    assert "the same call resumes" in interrupt.value.__notes__[0]
    result = job(run, journal=True)
    both = len(calls)
    assert result.journal.parent == cache
    assert topic.load(result.journal).to_frame().equals(result.to_frame())
    job(run, journal=True)
    assert len(calls) - both == both - 1  # Afresh; and only the interrupted run had been repeated.
    with pytest.raises(ValueError, match="journal is 3; give a file's path, or True"):
        job(run, journal=3)


def test_a_search_by_hand_resumes_until_it_is_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def page():
        return explorers.by_hand(range(5), known={0: True, 4: False}, journal=True)

    page()._controls["known"].buttons["Good"].click()
    live = page()
    assert bisection.load(live.result.journal).runs == live.result.runs == 1
    live._controls["known"].buttons["Bad"].click()
    assert (live.result.culprit, page().result.runs) == (3, 0)


def test_a_converted_score_is_what_a_journal_of_version_1_holds(repo):
    repo.commit("One", {"n": "390 usec"}), repo.commit("Two", {"n": "20.1 msec"})
    scores = bisection.bisect_git(repo, "HEAD~", "HEAD", "cat n", metric=True).to_frame()["result"]
    assert scores.tolist() == [390, 20100.000000000004]
