"""An endless supply of cases, and curves that take arrays."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import binom, binomtest, hypergeom

from howsure import sizing
from howsure.cli import main


@pytest.mark.parametrize(("sample", "found"), [(200, 0), (200, 3), (7, 6), (5, 5), (10**6, 40)])
def test_the_bound_is_scipys(sample, found):
    theirs = binomtest(found, sample, alternative="less").proportion_ci(0.9).high
    ours = sizing.evidence(sample=sample, found=found, confidence=0.9)
    assert ours.max_share == pytest.approx(theirs, rel=1e-6)


def test_the_command_answers_both_questions():
    def said(words):
        return " ".join(CliRunner().invoke(main, f"size {words}").output.split())

    assert "under 1.49% of all cases are broken, with 95%" in said("--sample 200 --found 0")
    assert "under 1.5% " in said("--sample 199")  # 1.494% is rounded up.
    assert "Run 299 random cases." in said("--share 1%")
    assert "a count needs a total" in said("--broken 20")
    assert "rules out no share" in said("--sample 0")


@pytest.mark.parametrize("allowed", [0, 3])
def test_the_sample_is_the_smallest_that_is_enough(allowed):
    shares = np.array([0.3, 0.01, 1e-6])
    sizes = sizing.sample_size(share=shares, sensitivity=0.5, allowed=allowed)
    assert all(binom.cdf(allowed, sizes, shares / 2) <= 0.05)
    assert all(binom.cdf(allowed, sizes - 1, shares / 2) > 0.05)


def test_a_tie_is_enough_and_certainty_is_not_to_be_had():
    assert sizing.sample_size(share=[0.5, 0.9, 1], miss=[0.25, 0.001, 0]).tolist() == [2, 3, 1]
    with pytest.raises(ValueError, match="no sample of up to a trillion"):
        sizing.recommend(share=0.5, miss=0)


def test_no_total_is_the_limit_of_a_large_one():
    settings = {"share": [0, 0.01], "sample": [[10], [300]], "flake_rate": 0.001, "allowed": 1}
    endless = sizing.detection_probability(**settings)
    assert endless == pytest.approx(sizing.detection_probability(10**10, **settings))


def test_a_what_if_needs_no_loop():
    totals, shares = np.array([[500], [2000]]), [0.01, 0.1]
    broken, sizes = totals * np.array([1, 10]) // 100, sizing.sample_size(totals, share=shares)
    assert np.all(hypergeom.pmf(0, totals, broken, sizes) <= 0.05)
    assert np.all(hypergeom.pmf(0, totals, broken, sizes - 1) > 0.05)
    assert np.all(sizing.max_broken(totals, sizes) < broken)
    assert type(sizing.sample_size(2000, 20)) is int


@pytest.mark.parametrize(
    "result",
    [
        sizing.recommend(2000, 20),
        sizing.recommend(share=0.01),
        sizing.evidence(2000, 277, 1),
        sizing.evidence(sample=200),
        sizing.evidence(sample=3, found=3),
    ],
    ids=repr,
)
def test_the_frame_is_the_curve_that_is_drawn(result):
    drawn = result.plot().axes[0].lines[0].get_xydata()
    assert drawn.tolist() == result.to_frame().to_numpy().tolist()
