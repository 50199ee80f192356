"""The tests that `exact_distribution(...).as_test` writes, run by pytest itself."""

import copy
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from howsure.randomness import exact_distribution

HIT = "rng.randint(1, 20) + 3 >= 15"
DIFFERS, UNCOVERED = "assert {", "does not cover"
CHANGES = [  # a function, what it becomes, and what its test then says
    (HIT, HIT, ""),
    (HIT, "rng.randrange(20) >= 11", ""),
    (HIT, HIT.replace(">=", ">"), DIFFERS),
    (HIT, "rng.random() < 0.45", UNCOVERED),
    (HIT, "rng.gauss(0, 1) > 0", UNCOVERED),
    (HIT, "random.randint(1, 20) >= 12", UNCOVERED),
    (HIT, "rng.seed(1)", UNCOVERED),
    (HIT, "rng.getrandbits(64) > 0", "too many paths"),
    (HIT, "all(iter(lambda: rng.randint(1, 6), 6))", "too many paths"),
    ("rng.sample('abc', 2)", "rng.sample('abc', 2)", ""),
    ("rng.choices('ab', [1, 2])[0]", "rng.choice('abb')", ""),
    ("rng.choices('ab', k=2)", "rng.choices('ab', k=2)", ""),
    ("int(rng.uniform(1, 4))", "int(rng.random() * 3) + 1", ""),
    ("rng.random() < 0.3", "rng.random() < 0.1 + 0.2", ""),
    ("rng.random() < 0.3", "rng.random() < 0.3001", DIFFERS),
    ("rng.random() < 0.3", "rng.random() ** 2 < 0.09", UNCOVERED),
    ("rng.random() < 0.3", "rng.random() < rng.random()", UNCOVERED),
]


def exact(body):
    return exact_distribution(eval(f"lambda rng: {body}"))


def test_a_written_test_passes_the_same_chances_and_fails_any_others(tmp_path):
    written = {body: exact(body).as_test("roll(rng)") for body in {row[0] for row in CHANGES}}
    for number, (before, after, _) in enumerate(CHANGES):
        source = f"{written[before]}\n\ndef roll(rng):\n    return {after}\n"
        (tmp_path / f"test_{number:02}.py").write_text(source)
    options = ["--disable-plugin-autoload", "--tb=no", "--junitxml=out.xml"]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True)
    cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    for case, (_, after, said) in zip(cases, CHANGES, strict=True):
        messages = [fault.get("message") for fault in case]
        assert [said in message for message in messages] == ([True] if said else []), after


def test_a_written_test_is_short_and_imports_only_the_standard_library():
    lines = [line for line in exact(HIT).as_test().splitlines() if line]
    assert len(lines) <= 32
    imported = {line.split()[1] for line in lines if line.startswith(("import", "from"))}
    assert imported <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("body", "call", "said"),
    [
        ("len([*iter(lambda: rng.randrange(2), 0)])", "f(rng)", "retry loop.*bounds"),
        ("round(rng.random())", "f(rng)", "follows random.*bounds"),
        ("rng.gauss(0, 1)", "f(rng)", "does more with random.*bounds"),
        (HIT, "f()", "hand the function rng"),
        (HIT, "f", "makes no draw"),
    ],
)
def test_what_cannot_be_written_says_why(body, call, said):
    with pytest.raises(ValueError, match=said):
        exact(body).as_test(call)


def test_an_exact_distribution_is_still_a_dict_that_can_be_copied():
    found = exact(HIT)
    assert pickle.loads(pickle.dumps(found)) == copy.deepcopy(found) == found | {}
