"""Dice as people write them, held against every roll that they can make."""

import random
from collections import Counter
from itertools import product

import pytest
from click.testing import CliRunner
from scipy import stats

from howsure import randomness
from howsure.cli import main


@pytest.mark.parametrize(
    ("text", "faces", "total"),
    [
        ("3d6", [6] * 3, sum),
        (" D20 + 2\n", [20], lambda r: r[0] + 2),
        ("d%", [100], sum),
        ("4d6kh3", [6] * 4, lambda r: sum(r) - min(r)),
        ("4d6k3", [6] * 4, lambda r: sum(r) - min(r)),
        ("4d6dl1", [6] * 4, lambda r: sum(r) - min(r)),
        ("4d6d1", [6] * 4, lambda r: sum(r) - min(r)),
        ("4d5dh1", [5] * 4, lambda r: sum(r) - max(r)),
        ("5d4kl2", [4] * 5, lambda r: sum(sorted(r)[:2])),
        ("2d20kh", [20] * 2, max),
        ("3d1kh2", [1] * 3, lambda r: 2),
        ("2d6\N{MINUS SIGN}d4-10", [6, 6, 4], lambda r: r[0] + r[1] - r[2] - 10),
        ("-2d4kh1+2d3kl1+d2", [4, 4, 3, 3, 2], lambda r: min(r[2:4]) - max(r[:2]) + r[4]),
        ("7-3d4kl2", [4] * 3, lambda r: 7 - sum(r) + max(r)),
    ],
)
def test_the_ways_are_those_of_every_roll(text, faces, total):
    rolls = product(*(range(1, each + 1) for each in faces))
    assert randomness.dice(text) == Counter(map(total, rolls))


def test_the_most_dice_that_may_drop_one_are_exact():
    ways = randomness.dice("99d10dl1")
    assert sum(ways.values()) == 10**99
    assert (ways[98], ways[980]) == (1, 1 + 99 * 9)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("100d6", "limit is 99 dice"),
        ("50d6+50d6", "limit is 99 dice"),
        ("d99999999999", "1,000 faces"),
        ("99d1000kh98", "total of 1,000"),
        ("0d6", "Cannot roll"),
        ("d0", "Cannot roll"),
        ("2d6kh3", "Cannot roll"),
        ("2d6dl2", "Cannot roll"),
        ("3d6!", "or dice"),
        ("2d6 2", "or dice"),
        ("d6+" * 10**5 + "1", "or dice"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_rolled_is_refused(text, said):
    with pytest.raises(ValueError, match=said):
        randomness.design(text)


def test_dice_stand_wherever_a_reference_does(dice, three_dice):
    by_text = randomness.design("4d6kh3", wrong={"three": "3d6"})
    assert str(by_text) == str(randomness.design(dice, wrong={"three": three_dice}))
    assert by_text.miss("3d6") == by_text.miss(three_dice)
    assert str(randomness.moment_bounds("4d6kh3", 99, 1, 1, wrong=["3d6"])) == str(
        randomness.moment_bounds(dice, 99, 1, 1, wrong=[three_dice])
    )
    wide = randomness.margin_bounds(stats.poisson(10), 100, 0.5, 0.05)
    assert wide.miss("3d6") == pytest.approx(wide.miss(three_dice))
    rng = random.Random(0)
    randomness.assert_distribution(lambda: rng.randint(3, 22), "d20+2", wrong="d20")


def test_the_ways_of_many_dice_are_not_taken_for_counts_of_draws():
    assert "compare" not in str(randomness.margin_bounds("6d6kh3", 1000, 0.5, 0.05))


@pytest.mark.parametrize(("weights", "code"), [("2d4kh1+1", 0), ("2d4kl1+1", 1), ("100d6", 2)])
def test_the_command_takes_dice(weights, code, tmp_path):
    rng = random.Random(0)
    rolls = [max(rng.randint(1, 4), rng.randint(1, 4)) + 1 for _ in range(3000)]
    file = tmp_path / "rolls.csv"
    file.write_text("\n".join(map(str, ["roll", *rolls])))
    ran = CliRunner().invoke(
        main, ["random", str(file), "--weights", weights, "--tolerance", "0.2"]
    )
    assert ran.exit_code == code, ran.output
