"""Every long job has the same shell."""

import pytest

from howsure import bisection, regression, sizing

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
