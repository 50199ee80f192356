"""Journals of every version open, and a finished one keeps its answer."""

import json
from pathlib import Path

import pytest

from howsure import sizing
from howsure.sizing._backtest import statuses

SAMPLES = Path(__file__).parents[1] / "samples"


def lines_of(name):
    return [json.loads(line) for line in (SAMPLES / name).read_text().splitlines()]


def opened(lines, tmp_path):
    (tmp_path / "journal").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return sizing.load(tmp_path / "journal")


@pytest.mark.parametrize(
    ("name", "kind", "outcome"),
    [
        ("backtest-v2.jsonl", sizing.Backtest, "regressed"),
        ("streak-v2.jsonl", sizing.FixCheck, "fixed"),
    ],
)
def test_the_runs_of_a_sample_still_give_its_stored_verdict(name, kind, outcome):
    result = sizing.load(SAMPLES / name)
    assert isinstance(result, kind)
    assert result.outcome == lines_of(name)[-1]["verdict"]["outcome"] == outcome


def test_a_stored_verdict_outlives_the_bets_that_made_it(tmp_path, monkeypatch):
    journal = tmp_path / "journal"
    said = sizing.backtest(["a", "b"], bool, lambda check: check == "a", journal=journal).answer
    monkeypatch.setattr(statuses, "regressions", lambda reruns, suspects: set())
    again = sizing.load(journal)
    assert (again.regressed, again.answer) == (["b"], said)


def test_a_run_that_version_1_took_for_a_failure_when_it_was_stopped_is_no_result(tmp_path):
    lines = lines_of("backtest-v1.jsonl")
    lines[-1] |= {"outcome": "failed", "note": "the command was ended by signal 15 (Terminated)."}
    assert opened(lines, tmp_path).statuses["007"] == "not run"


def test_the_notes_of_version_1_stay_off_pages(tmp_path):
    lines = lines_of("backtest-pytest-v1.jsonl")
    lines[0]["details"]["notes"] = ["SECRET"]
    answer = opened(lines, tmp_path).answer
    assert ("SECRET" in answer.verbatim, "SECRET" in answer.shareable()) == (True, False)


def test_a_refused_streak_of_version_1_says_why_once(tmp_path):
    why = "an earlier streak on these very files ended in a failure, so nothing was run."
    lines = [lines_of("streak-v1.jsonl")[0], {"earlier": 1, "note": f"{why} Delete it."}]
    result = opened(lines, tmp_path)
    assert (result.outcome, result.answer.verbatim) == ("still fails", "Delete it.")
