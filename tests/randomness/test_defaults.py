"""The shortest call: what it must fail, what earns its pass, and what it keeps off a page."""

import itertools
import math
import random
import string
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from howsure.cli import main
from howsure.randomness import assert_distribution, check, compare, design
from howsure.randomness._samplers.pooled import Pool

COIN = {"heads": 1, "tails": 1}
TOKEN = "tokenFAKE42"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def howsure_random(*words):
    return CliRunner().invoke(main, ["random", *words])


@pytest.mark.parametrize(("sides", "most"), [(10, 1e-4), (36, 1e-15), (62, 1e-15), (100, 1e-15)])
def test_the_default_design_all_but_surely_catches_a_byte_modulo(sides, most):
    test = design(dict.fromkeys(range(sides), 1))
    biased = Counter(byte % sides for byte in range(256))
    assert test._box.passes(test._reference.chances_of(biased)[0], work=0) < most


@pytest.mark.parametrize("sides", [6, 10, 36])
def test_a_byte_modulo_fails_and_its_fair_twin_passes(sides, rng):
    even = dict.fromkeys(range(sides), 1)
    assert_distribution(lambda n: rng.integers(0, sides, n), even)
    with pytest.raises(AssertionError, match="out of bounds"):
        assert_distribution(lambda n: rng.integers(0, 256, n) % sides, even)


def test_the_command_fails_a_byte_modulo_10_and_has_no_answer_from_part_of_it(tmp_path, rng):
    digits = tmp_path / "digits"
    digits.write_text("\n".join(map(str, (rng.integers(1, 257, 10**6) % 10 + 1).tolist())))
    assert howsure_random(f'head -n "$1" {digits}', "--weights", "d10").exit_code == 1
    digits.write_text(digits.read_text()[:20_000].rpartition("\n")[0])
    assert howsure_random(str(digits), "--weights", "d10").exit_code == 3


@pytest.mark.parametrize("reference", [COIN, {"only": 1}, stats.bernoulli(0.4), stats.norm()])
@pytest.mark.parametrize("draws", [1, 20, 5000])
def test_too_few_draws_are_no_answer(reference, draws):
    if isinstance(reference, dict):
        samples = random.Random(0).choices([*reference], k=draws)
    else:
        samples = reference.rvs(draws, random_state=0)
    verdict = check(samples, reference)
    assert (verdict.outcome, verdict.passed, bool(verdict)) == ("no answer", False, False)
    assert f"{verdict.more_draws:,} more" in str(verdict)


def test_the_draws_asked_for_earn_a_pass_within_the_margin(rng):
    coin = {0: 1, 1: 1}
    flips = rng.integers(0, 2, 1 + check([0], coin).more_draws)
    verdict = check(flips, coin)
    assert verdict.passed
    assert check(flips[:-1], coin).more_draws == 1
    most = verdict.to_frame()["most"][0]
    assert 1e-11 < stats.binom.cdf(most, len(flips), 0.51) <= 1e-9


def test_a_rare_outcome_is_waited_for_or_else_nothing_passes():
    lottery = {"nothing": 50_000, "jackpot": 1}
    assert design(lottery).miss({"nothing": 1}) == 0
    with pytest.raises(AssertionError, match="'jackpot': seen 0 times"):
        assert_distribution(lambda n: ["nothing"] * n, lottery)
    lottery["nothing"] = 10**7
    with pytest.raises(AssertionError, match=r"No answer.*never gives 'jackpot'"):
        assert_distribution(lambda n: ["nothing"] * n, lottery)
    with pytest.raises(ValueError, match="'jackpot'"):
        design(lottery)
    assert_distribution(lambda: "nothing", lottery, tolerance=0.01)


def words(rng, letter, kinds):
    return lambda n: [f"{letter}{i}" for i in rng.integers(0, kinds, n).tolist()]


def loot(rng, chance):
    return lambda n: np.where(rng.random(n) < chance, "rare", "common")


def with_nans(rng, chance):
    return lambda n: np.where(rng.random(n) < chance, np.nan, rng.normal(size=n))


@pytest.mark.parametrize("tolerance", [None, 0.05])
@pytest.mark.parametrize("kind", ["labels", "many labels", "nan", "d100", "odd and even"])
def test_what_one_gives_often_and_the_other_never_fails_at_any_tolerance(kind, tolerance, rng):
    old, new = {
        "labels": (words(rng, "w", 200), words(rng, "x", 200)),
        "many labels": (words(rng, "w", 20_000), words(rng, "x", 20_000)),
        "nan": (with_nans(rng, 0), with_nans(rng, 0.01)),
        "d100": (lambda n: rng.integers(1, 101, n), lambda n: rng.integers(1, 100, n)),
        "odd and even": (
            lambda n: 2 * rng.integers(0, 99, n),
            lambda n: 2 * rng.integers(0, 99, n) + 1,
        ),
    }[kind]
    result = compare(old, new, tolerance=tolerance)
    assert (result.outcome, result.more_draws) == ("failed", (0, 0))


def test_a_tripled_drop_fails_unless_a_tolerance_allows_it(rng):
    result = compare(loot(rng, 0.01), loot(rng, 0.03))
    assert result.outcome == "failed"
    assert compare(loot(rng, 0.01), loot(rng, 0.03), tolerance=0.1).passed


def test_a_byte_modulo_10_differs_from_a_fair_digit_whatever_the_digits_are_called(rng):
    def fair(n):
        return rng.integers(0, 10, n)

    letters = np.array([*string.ascii_lowercase[:10]])[rng.permutation(10)]
    assert compare(fair, fair).passed
    assert compare(fair, lambda n: rng.integers(0, 256, n) % 10).outcome == "failed"
    named = compare(lambda n: letters[fair(n)], lambda n: letters[rng.integers(0, 256, n) % 10])
    assert named.outcome == "failed"


@pytest.mark.parametrize(
    ("pool", "old", "level"),
    [((14, 15, 16), 22, 0.2), ((8, 12, 25), 10, 0.05), ((2,) * 8, 8, 0.9), ((40, 40), 40, 1e-4)],
)
def test_every_way_to_deal_a_pool_adds_up_to_no_more_false_alarms_than_the_level(pool, old, level):
    failed = 0
    for first in itertools.product(*(range(c + 1) for c in pool)):
        if sum(first) == old:
            counts = np.array([first, np.subtract(pool, first)])
            if Pool(counts, 0, level).uneven() is not None:
                failed += math.prod(map(math.comb, pool, first))
    assert failed / math.comb(sum(pool), old) <= level
    assert failed or max(pool) == 2


@pytest.mark.parametrize("kinds", [5, 300, 3000])
def test_many_rare_outcomes_raise_no_more_false_alarms_than_the_level(kinds, rng):
    chances = stats.zipfian(1, kinds).pmf(range(1, kinds + 1))
    failed = 0
    for _ in range(100):
        counts = np.array([rng.multinomial(n, chances) for n in (1000, 3000)])
        failed += Pool(counts[:, counts.any(0)], 0, 0.1).uneven() is not None
    assert failed <= 10


def test_the_absence_that_a_pass_rules_out_is_caught_as_often_as_it_says():
    def pool(c):
        return Pool(np.array([[3000 - c, c], [1000, 0]]), 2, 1e-9)

    least = next(c for c in itertools.count(1) if pool(c).one_sided())
    assert stats.binom.cdf(least - 1, 3000, pool(0).missable(1e-6)) <= 1.0001e-6


def test_the_same_draws_on_both_sides_are_no_answer(rng):
    draws = [*rng.random(2000), math.nan]
    copy = [float(str(draw)) for draw in draws]
    for old, new in [
        (draws, copy),
        (draws, copy[:1500]),
        (["same"] * 2000, ["same"] * 2000),
        (random.Random(1).random, random.Random(1).random),
    ]:
        result = compare(old, new, tolerance=0.3)
        assert (result.outcome, result.more_draws) == ("no answer", (0, 0))
    assert compare(rng.random, rng.random, tolerance=0.3).passed


def test_one_file_or_command_on_both_sides_is_no_answer(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for name in "a.txt", "copy.txt":
        np.savetxt(name, np.arange(1000) % 7, "%d")
    (tmp_path / "gen").write_text('for i in $(seq "$1"); do echo $RANDOM; done')
    (tmp_path / "link").symlink_to("gen")
    for new, old in [
        ("a.txt", "./a.txt"),
        ("a.txt", "copy.txt"),
        ('bash gen "$1"', f"bash  {tmp_path}/link $1"),
    ]:
        result = howsure_random(new, "--like", old, "--tolerance", "30%")
        assert result.exit_code == 3
        assert "one source" in result.output


@pytest.mark.parametrize(
    "against", [("--weights", "d6"), ("--like", "yes {a,b} | tr ' ' '\\n' | head -n $1")]
)
def test_a_page_or_a_figure_holds_no_command_and_no_text_that_it_printed(against, tmp_path):
    command = f'KEY={TOKEN}; yes "denied: $KEY" | head -n "$1"'
    files = "--report", str(tmp_path / "page.md"), "--plot", str(tmp_path / "figure.svg")
    result = howsure_random(command, *against, "--tolerance", "30%", *files)
    assert result.exit_code == 1
    assert TOKEN in result.output
    for name in "page.md", "figure.svg":
        assert "Failed" in (tmp_path / name).read_text()
        assert TOKEN not in (tmp_path / name).read_text()
