import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howsure.bisection import find_changes


@settings(max_examples=30)
@given(st.sets(st.integers(1, 199), max_size=8))
def test_every_step_of_a_staircase_in_order(steps):
    found = find_changes(range(200), lambda build: sum(build >= step for step in steps))
    assert (found.culprits, found.finished) == (sorted(steps), True)
    assert len(set(found.tested)) <= 17 + 4 * len(steps)
    assert found.runs - len(set(found.tested)) <= 6 * max(1, len(steps))
    assert list(found.to_frame()["after"]) == list(range(1, len(steps) + 1))


def test_a_change_undone_is_seen_only_if_the_survey_lands_in_it():
    assert find_changes(range(161), lambda build: not 42 <= build < 53).culprits == [42, 53]
    missed = find_changes(range(161), lambda build: not 41 <= build < 50)
    assert missed.culprits == []
    assert "A change undone within 9 builds could have been missed" in str(missed)
    assert find_changes(range(161), lambda b: not 41 <= b < 50, survey=999).culprits == [41, 50]


def test_a_tolerance_passes_over_small_steps():
    def size(build):
        return 1000 + build % 3 + 50 * (build >= 70)

    assert find_changes(range(100), size, tolerance=5).culprits == [70]


@pytest.mark.parametrize("noisy", [False, True])
def test_skips_hide_one_step_and_not_the_other(noisy):
    def score(build):
        return None if build in (0, 29, 30) else (build >= 30) + (build >= 70)

    found = find_changes(range(100), score, noisy=noisy, seed=1)
    assert (found.culprits, found.suspects) == ([70], [[29, 30, 31], [70]])
    assert "somewhere in 29 to 31" in str(found)
    nothing = find_changes(range(100), lambda build: None, noisy=noisy)
    assert ("too few builds can be tested" in str(nothing), nothing.finished) == (True, False)
    assert all(result.plot().axes for result in (found, nothing))


@pytest.mark.parametrize(
    ("draw", "culprits"),
    [
        (lambda rng, stage: rng.gauss([10, 13, 17][stage], 1), [60, 170]),
        (
            lambda rng, stage: rng.gauss([10, 7, 10][stage], 1) + 99 * (rng.random() < 0.03),
            [60, 170],
        ),
        (lambda rng, stage: rng.random() > [0, 0.9, 0][stage], [60, 170]),
        (lambda rng, stage: rng.gauss(10, 1), []),
    ],
)
def test_noisy_steps(draw, culprits):
    def search(rng):
        def measure(build):
            return draw(rng, (build >= 60) + (build >= 170))

        return find_changes(range(256), measure, noisy=True, seed=1)

    assert sum(search(random.Random(seed)).culprits == culprits for seed in range(3)) >= 2


@pytest.mark.parametrize(("result", "enough"), [(True, 38), (5.0, 20)])
def test_no_change_is_said_only_after_enough_runs_of_the_outermost_testable_builds(result, enough):
    found = find_changes(range(17), lambda build: result if build else None, noisy=True)
    assert (found.finished, found.suspects) == (True, [])
    assert min(found.tested.count(1), found.tested.count(16)) >= enough


def test_a_spent_budget_is_not_taken_for_an_answer():
    found = find_changes(range(1000), float, max_runs=40)
    assert (found.runs, found.finished) == (40, False)
    assert [step.argument for step in found.answer.steps] == ["max_runs"]
