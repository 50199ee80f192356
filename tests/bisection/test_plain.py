import math
from io import StringIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howsure.bisection import bisect, read_builds, what_next

BUILDS = [f"r{number}" for number in range(123, 142)]


def score(build):
    return 30 if build < "r136" else 25


def test_the_story():
    trace = bisect(BUILDS, score)
    assert trace.tested[:6] == ["r123", "r141", "r132", "r136", "r134", "r135"]
    assert sorted(trace.tested[6:]) == ["r135"] * 3 + ["r136"] * 3
    assert (trace.culprit, trace.fulcrum, trace.runs) == ("r136", 27.5, 12)
    assert "6 tested, 13 skipped" in str(trace)
    assert list(trace.to_frame()["suspects_left"]) == [18, 18, 9, 4, 2] + [1] * 7


@pytest.mark.parametrize(
    ("old", "new"),
    [(True, False), (False, True), (30, 25), (0, 1), (np.True_, np.False_), (-1e308, 1e308)],
)
def test_every_culprit_is_found_in_either_direction(old, new):
    for size in 2, 3, 8, 17, 18:
        for culprit in range(1, size):
            trace = bisect(range(size), ([old] * culprit + [new] * size).__getitem__)
            assert trace.culprit == culprit
            assert trace.runs <= 2 + math.ceil(math.log2(size - 1)) + 6


@given(st.integers(1, 39), st.sets(st.integers(1, 38)), st.sets(st.integers(0, 39), max_size=6))
def test_skips_leave_exactly_the_builds_that_cannot_be_told_apart(culprit, broken, seen):
    def measure(build):
        return None if build in broken else build < culprit

    trace = bisect(range(40), measure, known={b: measure(b) for b in seen}, confirm=0)
    low = max(set(range(culprit)) - broken)
    high = min(set(range(culprit, 40)) - broken)
    assert trace.suspects == list(range(low + 1, high + 1))
    assert trace.culprit == (culprit if high == low + 1 else None)
    assert len(set(trace.tested) - seen) == trace.runs


def test_a_long_untestable_stretch_is_not_walked_through():
    trace = bisect(range(1000), lambda build: None if 300 < build < 700 else build < 720)
    assert trace.culprit == 720
    assert trace.runs <= 26


@pytest.mark.parametrize(("fulcrum", "culprit"), [(None, 6), (29, 3), (30, 3), (28.5, 6), (25, 6)])
def test_a_baseline_chooses_the_change(fulcrum, culprit):
    scores = [30] * 3 + [28.5] * 3 + [25] * 3
    assert bisect(range(9), scores.__getitem__, fulcrum=fulcrum).culprit == culprit


def test_a_gradual_slide_is_flagged():
    assert "only 1% of the change" in str(bisect(range(101), float))


@pytest.mark.parametrize(
    ("measure", "fulcrum", "said"),
    [
        (lambda build: True, None, "the ends do not differ: r123 passes and r141 passes"),
        (lambda build: 3, None, "the ends do not differ"),
        (score, 40, "the fulcrum is not between the ends"),
        (lambda build: None if build == "r141" else 1, None, "r141 is an end of the range"),
    ],
)
def test_ends_that_give_nothing_to_go_on(measure, fulcrum, said):
    trace = bisect(BUILDS, measure, fulcrum=fulcrum)
    assert (trace.culprit, trace.suspects, set(trace.tested)) == (None, [], {"r123", "r141"})
    assert said in str(trace)
    assert trace.plot().axes


def test_following_the_advice_by_hand_is_the_same_search():
    known = {}
    while (trace := what_next(BUILDS, known)).next_build:
        assert f"Test {trace.next_build} next" in str(trace)
        known[trace.next_build] = score(trace.next_build)
    assert (list(known), trace.culprit) == (bisect(BUILDS, score, confirm=0).tested, "r136")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bisect([1], bool), "builds has 1"),
        (lambda: bisect({1, 2}, bool), "oldest first"),
        (lambda: bisect(range(10**12), bool), "to 10,000,000"),
        (lambda: bisect([1, 2], str), "result for 1 is '1'"),
        (lambda: bisect([1, 2], lambda build: math.nan), "result for 1 is nan"),
        (lambda: bisect([1, 2], {1: True, 2: 5}.get), "all of them as pass or fail"),
        (lambda: bisect([0, 1], bool, fulcrum=1), "fulcrum is 1; it is for scores"),
        (lambda: what_next([1, 2], {3: True}), "not among the builds"),
        (lambda: what_next(range(4), {0: 1, 1: 5, 2: 1, 3: 5}), "1 has changed but the later 2"),
    ],
)
def test_wrong_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_table_of_builds():
    text = "Version;Score\n1.9;30,5\n1.10;\n007; Skip \nNA;25"
    assert read_builds(StringIO(text)) == (
        ["1.9", "1.10", "007", "NA"],
        {"1.9": 30.5, "007": None, "NA": 25},
    )
    assert read_builds(StringIO("build\na\nb")) == (["a", "b"], {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("build,result\na,pass\nb,meh", "row 3: the result is 'meh'"),
        ("build,result\na,pass\nb,3", "row 2: .* others are numbers"),
        ("build,fps\na,3\nb,4", "no result column, only 'fps'"),
    ],
)
def test_an_unclear_table_of_builds(text, message):
    with pytest.raises(ValueError, match=message):
        read_builds(StringIO(text))


def test_known_results_do_not_change_the_answer():
    scores = [30] * 3 + [29] * 4 + [25] * 3
    assert bisect(range(10), scores.__getitem__, fulcrum=29, known={1: 30, 5: 29}).culprit == 7
    undone = bisect(range(10), lambda build: not 3 <= build < 6, known={1: True, 4: False})
    assert (undone.culprit, undone.tested) == (None, [0, 9])
    assert "But 4 fails, so a change was undone" in str(undone)
    assert what_next(range(10), {1: True, 5: False}).next_build == 3
    assert what_next(range(10), {1: 30, 5: 29}, fulcrum=29).next_build == 0


def test_large_scores_and_long_names_stay_distinct():
    builds = [f"{'nightly-linux-' * 5}{n}" for n in range(4)]
    trace = bisect(builds, lambda build: 12345678901 + (build >= builds[2]))
    assert "linux-2: the score goes from 12,345,678,901 to 12,345,678,902" in str(trace)
    axis = trace.plot().axes[1].xaxis.get_major_formatter()
    assert [axis(n)[-7:] for n in range(4)] == [f"linux-{n}" for n in range(4)]


def test_a_pass_looks_the_same_whichever_way_the_change_goes():
    def colours(measure):
        lines = bisect(range(9), measure).plot().axes[0].lines
        return {(y, line.get_color()) for line in lines[:3] for y in line.get_ydata()}

    assert colours(lambda build: build < 4) == colours(lambda build: build >= 4)
