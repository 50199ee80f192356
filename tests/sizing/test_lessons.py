import pandas as pd

from howsure import sizing
from howsure.sizing._samples import lessons


def test_the_exact_search_ends_on_the_answer_even_at_a_tie():
    assert lessons.halve(sizing.recommend(2000, 20))[-1].low == 277
    assert lessons.halve(sizing.recommend(1000, 1))[-1].low == 950


def test_the_simulated_search_wanders_and_can_fall_short():
    goal = sizing.recommend(2000, 20)
    ends = {lessons.halve(goal, 1000, 0.01, seed)[-1].low for seed in range(100)}
    assert min(ends) < 277 < max(ends)


def test_error_bars_cover_the_exact_curve_as_often_as_they_say():
    points = pd.concat(lessons.detection(2000, 1, 100, 200, s, True).to_frame() for s in range(40))
    assert 0.94 < points["exact"].between(points["low"], points["high"]).mean() < 0.99


def test_a_doubt_is_never_rounded_away():
    assert "over 99.9" in str(lessons.detection(2000, 500, 500, 10, 0, True))
    assert " 100% " in str(lessons.detection(2000, 1001, 1000, 10, 0, True))


def test_sentences_at_the_edges():
    assert "exactly 2 are broken" in str(sizing.evidence(10, 10, 2))
    assert "confidence" not in str(sizing.evidence(10, 0))  # Nothing is ruled out.
    assert str(sizing.recommend(10, 1)).endswith("in the sample every time.")
