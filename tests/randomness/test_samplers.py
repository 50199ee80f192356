"""Samplers and references as people write them, in Python and for `howsure random`."""

import importlib.util
import io
import itertools
import random
import shlex
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from howsure.cli import main
from howsure.randomness import assert_distribution, check, design, exact_distribution, read_draws

DIE = dict.fromkeys(range(1, 7), 1)
TYPED_DIE = ", ".join(f"{face}: 1" for face in DIE)
newer_scipy = pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="SciPy lacks these")


def test_a_function_of_n_is_asked_for_just_the_draws_needed():
    rng, asked = np.random.default_rng(0), []
    assert_distribution(lambda n: asked.append(n) or rng.integers(1, 7, n), DIE)
    assert asked == [1_000_000]
    assert design(DIE, tolerance=0.1).check(lambda n: (rng.integers(1, 7) for _ in range(n)))
    assert_distribution(
        lambda n: rng.integers(0, 2, (n, 2)), dict.fromkeys(np.ndindex(2, 2), 1), tolerance=0.1
    )
    with pytest.raises(AssertionError, match="6: seen 0 times"):
        assert_distribution(lambda n: rng.integers(1, 6, n), DIE, tolerance=0.1)


@pytest.mark.parametrize(
    "function",
    [
        lambda rng: rng.integers(1, 7),
        lambda rng: rng.choice(3, p=[0.5, 0.25, 0.25]),
        lambda rng: rng.random(2).argmax(),
        lambda rng: stats.binom.rvs(3, 0.5, random_state=rng),
    ],
)
def test_a_function_of_a_numpy_generator_is_refused_in_plain_words(function):
    with pytest.raises(ValueError, match="written for a NumPy generator"):
        exact_distribution(function)


def test_a_mistake_in_the_function_is_not_blamed_on_numpy():
    with pytest.raises(AttributeError, match="rand_int"):
        exact_distribution(lambda rng: rng.rand_int(1, 6))


@newer_scipy
def test_the_newer_scipy_distributions_give_the_tests_of_the_older():
    for newer, older in [
        ((stats.Normal(), stats.Normal(mu=0.5)), (stats.norm(), stats.norm(0.5))),
        (
            (stats.Binomial(n=9, p=0.3), stats.Binomial(n=11, p=0.3)),
            (stats.binom(9, 0.3), stats.binom(11, 0.3)),
        ),
    ]:
        ours, theirs = (design(right, wrong=wrong) for right, wrong in (newer, older))
        assert str(ours) == str(theirs)
        assert ours.to_frame()["most"].tolist() == theirs.to_frame()["most"].tolist()
    apart = stats.Mixture([stats.Uniform(a=0, b=1), stats.Uniform(a=2, b=3)])
    assert "1.5 came up" in str(check([0.5, 1.5], apart))


@pytest.mark.parametrize("reference", [{"a": 1, "b": 1}, DIE, stats.norm(), stats.poisson(3)])
@pytest.mark.parametrize("tolerance", [0.3, 0.04])
def test_the_draws_that_check_asks_for_earn_a_pass(reference, tolerance):
    def draws(n):
        if isinstance(reference, dict):
            return random.Random(0).choices([*reference], k=n)
        return reference.rvs(n, random_state=0)

    few = check(draws(10), reference, tolerance=tolerance)
    assert (few.outcome, few.passed) == ("no answer", False)
    assert [(step.argument, step.verb) for step in few.answer.steps] == [("tolerance", "raise")]
    assert check(draws(10 + few.more_draws), reference, tolerance=tolerance).passed
    assert not check(draws(int(0.8 * few.more_draws)), reference, tolerance=tolerance).passed


@pytest.mark.parametrize(
    ("text", "draws"),
    [
        ("3\n-1.5e2\nx\n", [3, -150, "x"]),
        ("roll\n3\nroll\n4\n", [3, 4]),
        ("win\ndraw\nlose\ndraw\n", ["win", "draw", "lose", "draw"]),
        ("draw\nwin\ndraw\n", ["draw", "win", "draw"]),
        ("draw\n1\n2\n", [1, 2]),
        ("id;value\n1;0,5\n2;1,25\n", [0.5, 1.25]),
        (f"{2**64 - 1}\n0\n", [2**64 - 1, 0]),
    ],
)
def test_draws_are_read_with_no_reference(text, draws):
    assert read_draws(io.StringIO(text)) == draws


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("latency\n1\n2\n", "neither a known header nor a number"),
        ("outcome,count\na,5\nb,7\n", "looks like a tally"),
    ],
)
def test_doubtful_draws_are_refused_with_no_reference(text, said):
    with pytest.raises(ValueError, match=said):
        read_draws(io.StringIO(text))


def prints(expression, times='"$1"', seed=0):
    code = f"import random as r, sys; r.seed({seed})\n"
    code += f"for i in range(int(sys.argv[1])): print({expression})"
    return f"{shlex.join([sys.executable, '-Sc', code])} {times}"


ROLL = "r.randint(1, 6)"


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ([prints(ROLL), "--weights", TYPED_DIE], 0, "Blind spot"),
        ([prints(f"float({ROLL})"), "--scipy", "randint(1, 7)"], 0, "Passed"),
        ([prints("r.choice('1J')"), "--weights", "1: 50%, J: 50%"], 0, "Passed"),
        ([prints("r.randint(1, 7)"), "--weights", TYPED_DIE], 1, "7 came up"),
        ([prints("i % 6 + 1"), "--weights", TYPED_DIE], 1, "consecutive pairs"),
        ([prints("r.gauss(0, 2)"), "--scipy", "scipy.stats.norm(scale=2)"], 0, "Passed"),
        ([prints("r.gauss(0, 2)"), "--scipy", "norm"], 1, "Failed"),
        ([prints(ROLL), "--like", prints(f"float({ROLL})", seed=1)], 0, "of each rule out"),
        ([prints("r.randint(1, 5)"), "--like", prints(ROLL)], 1, "6 was"),
        ([prints(ROLL, 10**9) + ' | head -n "$1"', "--weights", "d6"], 0, "Passed"),
        (['yes 1 | head -n "$1"', "--weights", "1: 1"], 0, "Passed"),
        (["yes 1 | head -n 5", "--weights", "1: 1"], 2, "code 141"),
        (['(yes 1 | head -n "$1"; exit 4) | cat', "--weights", "1: 1"], 2, "exited with code 4"),
        (["echo 1", "--weights", "d6", "--tolerance", "1%"], 3, "prints 1 draw"),
        (["echo 1; kill $$", "--weights", "1: 1"], 2, "signal 15"),
        ([prints(ROLL, 300), "--weights", TYPED_DIE], 2, "the same 300 draws each time"),
        (["echo 1; exit 4", "--weights", TYPED_DIE], 2, "exited with code 4"),
        (["true", "--weights", TYPED_DIE], 2, "printed no draws"),
        (["sleep 9", "--weights", TYPED_DIE, "--timeout", "0.1"], 2, "ran out of time"),
        (["absent.csv", "--weights", TYPED_DIE], 2, "Cannot read absent.csv"),
        (["true", "--scipy", "norm(len('a'))"], 2, "--scipy is"),
        (["true", "--scipy", "describe([1, 2])"], 2, "--scipy is"),
        (["true", "--scipy", "norm(0, -1)"], 2, "valid parameters"),
        (["true", "--scipy", "norm", "--tolerance", "5"], 2, "--tolerance is 5"),
        (["true", "--like", "true", "--pairs"], 2, "--pairs needs"),
        (["true"], 2, "Give one of"),
        (["true", "--scipy", "rv_continuous"], 2, "--scipy is"),
        ([prints(f"{ROLL} + {ROLL}"), "--weights", "2d6"], 0, "Passed"),
        ([prints("r.randint(1, 99)"), "--weights", "d100"], 1, "100: seen 0 times"),
        ([prints(ROLL, 30_000) + "; echo 7", "--weights", "d6"], 1, "7 came up"),
        (["echo usage", "--weights", "d6"], 1, "'usage' came up"),
        ([prints(f"{ROLL}, end=' '"), "--like", prints(ROLL)], 2, "on one line"),
    ],
)
def test_the_command_on_programs(words, code, said):
    result = CliRunner().invoke(main, ["random", "--tolerance", "10%", *words])
    assert said in result.output
    assert result.exit_code == code


def test_the_command_runs_a_program_until_it_has_enough(tmp_path):
    runs, flips = (shlex.quote(str(tmp_path / name)) for name in ("runs", "all"))
    program = f"echo >> {runs}; head -n $((200 * $(wc -l < {runs}))) {flips} | tail -n 200"
    (tmp_path / "all").write_text("\n".join(random.Random(0).choices("HT", k=2000)))
    words = ["random", program, "--weights", "H: 1, T: 1", "--tolerance", "20%", "--no-pairs"]
    assert "Passed: 879 draws" in CliRunner().invoke(main, words).output
    assert len((tmp_path / "runs").read_text()) == 5


def test_the_command_on_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name, draws in ("old.csv", 6000), ("new", 6000), ("few.csv", 200):
        np.savetxt(name, rng.integers(1, 7, draws), "%d", header="roll", comments="")
    (tmp_path / "folder").mkdir()
    np.savetxt("folder/sorted.txt", np.sort(rng.integers(1, 7, 6000)), "%d")
    (tmp_path / "die.csv").write_text(TYPED_DIE.replace(", ", "\n"))
    for line, code in [
        ("new --weights die.csv", 3),
        ("- --weights die.csv --tolerance 10%", 0),
        ("few.csv --weights die.csv --report few.html", 3),
        ("few.csv --weights die.csv --tolerance 50%", 0),
        ("new --like old.csv --tolerance 10% --plot both.svg", 0),
        ("few.csv --like old.csv", 3),
        ("folder --weights die.csv --tolerance 10%", 0),
        ("'cat folder/sorted.txt' --weights die.csv --tolerance 10%", 1),
    ]:
        result = CliRunner().invoke(main, f"random {line}", (tmp_path / "new").read_text())
        assert result.exit_code == code, result.output
        assert ("--tolerance" in result.output) == (code == 3)
    assert "No answer" in (tmp_path / "few.html").read_text()
    assert "<svg" in (tmp_path / "both.svg").read_text()


@pytest.mark.parametrize("found", [None, object()])
def test_the_notebooks_command_names_the_extra_if_jupyter_is_absent(found, tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: found)
    output = CliRunner().invoke(main, ["notebooks", str(tmp_path)]).output
    assert ("howsure[notebooks]" in output) == (found is None)


def test_endless_draws_are_refused_and_the_advice_works(monkeypatch):
    monkeypatch.setattr("howsure.randomness._shared.streams.ENDLESS", 60_000)
    faces = itertools.cycle(DIE)
    for judge in design(DIE).check, lambda samples: check(samples, DIE):
        with pytest.raises(ValueError, match="seems endless"):
            judge(faces)
    assert check(itertools.islice(faces, 50_000), DIE, pairs=True).outcome == "failed"


def test_decimals_are_numbers_and_missing_values_are_impossible():
    rng = random.Random(0)
    assert_distribution(lambda: Decimal(rng.random()), stats.uniform(), tolerance=0.2)
    assert "<NA> came up" in str(check(pd.Series([1, None], dtype="Int64"), stats.poisson(3)))
    assert "Failed: nan came up" in str(check(np.full(9, np.nan), stats.norm()))


def test_the_draws_offered_with_pairs_catch_the_absence():
    reference, rng = {1: 500, 2: 497, 3: 3}, random.Random(0)
    (step,) = check(rng.choices([1, 2], k=1000), reference, tolerance=0.3).answer.steps
    offered = int(step.reason.split()[0].replace(",", ""))
    assert check(rng.choices([1, 2], k=offered), reference, pairs=True).outcome == "failed"
