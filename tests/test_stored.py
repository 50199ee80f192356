"""What users stored with a release still opens."""

import json
import shutil
from pathlib import Path

import pytest

from howsure import bisection, regression, sizing
from howsure._run import journal

SAMPLES = Path(__file__).parent / "samples"
TOPICS = {"backtest": sizing, "streak": sizing, "comparison": regression, "bisection": bisection}


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_every_stored_journal_opens_and_is_left_as_it_is(path):
    content = path.read_bytes()
    result = TOPICS[journal.read(path).kind].load(path)
    assert len(result.to_frame())
    assert result.plot().axes
    assert path.read_bytes() == content


def test_a_proved_bisection_keeps_its_culprit():
    result = bisection.load(SAMPLES / "bisection-proved.jsonl")
    assert (result.culprit, result.runs) == (11, 18)


def test_a_plain_bisection_keeps_its_culprit():
    assert bisection.load(SAMPLES / "bisection-plain.jsonl").culprit == 11


def test_a_pytest_backtest_keeps_each_tests_status():
    result = sizing.load(SAMPLES / "backtest-pytest-v1.jsonl")
    assert {name.partition("::")[2]: status for name, status in result.statuses.items()} == {
        "test_total": "regressed",
        "test_known": "not run",
        "test_other": "same",
        "test_n[1]": "same",
        "test_n[2]": "same",
    }


def test_a_stored_comparison_as_json_has_the_same_content_today():
    stored = json.loads((SAMPLES / "comparison-v1.json").read_text())
    today = json.loads(regression.load(SAMPLES / "comparison-v1.jsonl").to_json())
    words = {"sentence": "", "answer": "", "journal": ""}
    assert today | words == stored | words


def test_an_old_journal_that_was_named_into_the_cache_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "howsure").mkdir()
    shutil.copy(SAMPLES / "bisection-plain.jsonl", tmp_path / "howsure")
    assert bisection.load().culprit == 11
