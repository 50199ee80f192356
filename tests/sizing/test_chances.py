import csv
import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howsure import sizing


def exactly(total, broken, sample, allowed=0):
    ways = sum(
        math.comb(broken, k) * math.comb(total - broken, sample - k)
        for k in range(min(allowed, sample) + 1)
    )
    return 1 - Fraction(ways, math.comb(total, sample))


@st.composite
def cases(draw, most=60):
    total = draw(st.integers(1, most))
    return total, draw(st.integers(1, total)), draw(st.integers(0, total))


def test_the_story():
    assert sizing.detection_probability(2000, 1, 100) == pytest.approx(0.05)
    assert round(sizing.detection_probability(2000, 76, 100), 3) == 0.981
    assert sizing.sample_size(2000, 1, miss=0.1) == 1800
    assert [sizing.sample_size(n, share=0.01) for n in (1e3, 2e3, 1e4, 1e5)] == [258, 277, 294, 298]
    assert sizing.sample_size(10**6, 20) == 139_108
    assert [sizing.max_broken(2000, 277, found) for found in (0, 1, 3)] == [19, 32, 53]


def test_published_sample_sizes(outside):
    rows = list(csv.DictReader((outside / "tables/ezquant_hypergeometric.csv").open()))
    assert len(rows) == 36
    for row in rows:
        size = sizing.sample_size(
            int(row["population"]),
            share=float(row["rate"]),
            miss=1 - Fraction(str(row["confidence"])),
        )
        assert size == int(row["published_n"])


@given(cases(3000), st.integers(0, 6))
def test_detection_matches_integers(case, allowed):
    found = sizing.detection_probability(*case, allowed=allowed)
    assert found == pytest.approx(float(exactly(*case, allowed)), rel=1e-12, abs=0)


@pytest.mark.parametrize("total", [10**6, 10**9, 10**12])
@pytest.mark.parametrize("allowed", [0, 3])
def test_huge_totals_match_sixty_digit_arithmetic(total, allowed):
    sizes = [4, 20, 1999, 2001, 10**5, total // 100, total // 3, total // 2]
    choose = mpmath.binomial
    with mpmath.workdps(90):
        for broken, sample in itertools.product(sizes, repeat=2):
            ways = sum(
                choose(broken, k) * choose(total - broken, sample - k) for k in range(allowed + 1)
            )
            found = sizing.detection_probability(total, broken, sample, allowed=allowed)
            assert found == pytest.approx(float(1 - ways / choose(total, sample)), rel=1e-12, abs=0)


def test_imperfect_checks_match_enumeration():
    fails = [0.7] * 3 + [0.2] * 4
    for allowed in range(4):
        chances = [
            sum(
                math.prod(p if failed else 1 - p for p, failed in zip(sample, results, strict=True))
                for results in itertools.product([0, 1], repeat=4)
                if sum(results) > allowed
            )
            for sample in itertools.combinations(fails, 4)
        ]
        found = sizing.detection_probability(
            7, 3, 4, sensitivity=0.7, flake_rate=0.2, allowed=allowed
        )
        assert found == pytest.approx(np.mean(chances))


def test_every_small_size_and_bound_is_exact_ties_included():
    for total, confidence in itertools.product(
        [5, 6, 10, 16, 21], ["0.2", "0.5", "0.8", "0.9", "1"]
    ):
        wanted, counts = Fraction(confidence), range(total + 1)
        for some, few in itertools.product(range(1, total + 1), range(3)):
            if few < some:
                size = min(n for n in counts if exactly(total, some, n, few) >= wanted)
                assert sizing.sample_size(total, some, miss=float(1 - wanted), allowed=few) == size
            if few <= some:
                most = max(k for k in counts if exactly(total, k, some, few) < wanted)
                assert sizing.max_broken(total, some, few, confidence=float(wanted)) == most


def test_numbers_mean_what_was_typed():
    assert sizing.sample_size(1000, 1) == 950
    assert sizing.sample_size(10**12, 1) == 95 * 10**10
    assert sizing.sample_size(1000, 1, sensitivity=0.95) == 1000
    assert sizing.sample_size(1000, 1, miss=np.float32(0.05)) == 950
    assert sizing.recommend(100, share=0.29).broken == 29
    assert sizing.recommend(50, share=0.001).broken == 1


@given(cases(40))
def test_the_bound_covers_the_truth(case):
    total, broken, sample = case
    covered = sum(
        Fraction(math.comb(broken, k) * math.comb(total - broken, sample - k))
        for k in range(sample + 1)
        if sizing.max_broken(total, sample, k, confidence=0.8) >= broken
    )
    assert covered / math.comb(total, sample) >= Fraction("0.8")


@pytest.mark.parametrize(
    "case", [(2000, 20, 100), (10, 3, 2), (5, 5, 1), (9, 0, 9), (9, 2, 0), (10**12, 10**10, 100)]
)
def test_simulation_agrees(case):
    simulated = sizing.simulate(*case, experiments=200_000, seed=1)
    assert simulated == pytest.approx(sizing.detection_probability(*case), abs=0.004)
    assert simulated == sizing.simulate(*case, experiments=200_000, seed=1)


def test_arguments_broadcast():
    grid = sizing.detection_probability(10, [[1], [2]], np.array([0, 5, 10]))
    assert grid == pytest.approx(np.array([[0, 0.5, 1], [0, 7 / 9, 1]]))


def test_the_chance_of_health_is_bayes_rule():
    misses = {k: float(1 - exactly(50, k, 12)) for k in range(1, 51)}
    unknown = sum(miss / k for k, miss in misses.items()) / sum(1 / k for k in misses)
    for broken, miss in (None, unknown), (4, misses[4]):
        found = sizing.chance_healthy(50, 12, prior=0.7, broken=broken)
        assert found == pytest.approx(0.7 / (0.7 + 0.3 * miss))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sizing.sample_size(100), "either broken"),
        (lambda: sizing.sample_size(100, 1, share=0.1), "either broken"),
        (lambda: sizing.sample_size(100, 0), "broken is 0; give at least 1"),
        (lambda: sizing.sample_size(100, 0.01), "give it as share"),
        (lambda: sizing.sample_size(100, share=5), "For 5%, write 0.05"),
        (lambda: sizing.sample_size(10**13, 1), "total is .* at most"),
        (lambda: sizing.sample_size(100, 1, sensitivity=0.5), "No sample catches"),
        (lambda: sizing.detection_probability(10, 1, 11), r"sample is 11; .* \(the total\)"),
        (lambda: sizing.detection_probability(10, 1.5, 1), "broken is 1.5; give a whole"),
        (lambda: sizing.detection_probability(math.nan, 1, 1), "total is nan"),
        (lambda: sizing.detection_probability("10", 1, 1), "total is '10'"),
        (lambda: sizing.max_broken(10, 5, 6), "found is 6"),
        (lambda: sizing.simulate(10, 1, 1, experiments=0), "experiments is 0"),
    ],
)
def test_wrong_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_sentences_at_the_edges():
    assert "exactly 2 are broken" in str(sizing.evidence(10, 10, 2))
    assert "confidence" not in str(sizing.evidence(10, 0))  # Nothing is ruled out.
    assert str(sizing.recommend(10, 1)).endswith("in the sample every time.")
