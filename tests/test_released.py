"""What was released keeps working. To pin what has been added since, run this file."""

import dataclasses
import importlib
import inspect
import json
import re
from functools import partial
from pathlib import Path

import pytest
from scipy import stats

from howsure import bisection, randomness, regression, sizing
from howsure.cli import main

SAMPLES = Path(__file__).parent / "samples"
PINNED = SAMPLES / "released.json"
TOPICS = "sizing", "randomness", "regression", "bisection"
MODULES = [
    "howsure",
    *(f"howsure.{topic}{part}" for topic in TOPICS for part in ("", ".explorers")),
]


def parameters(function):
    """The positional ones in order, and the keyword-only ones, each with any default."""
    found = inspect.signature(function).parameters.values()

    def written(kind):
        return [
            p.name if p.default is p.empty else f"{p.name}={p.default!r}"
            for p in found
            if p.kind == kind
        ]

    return written(inspect.Parameter.POSITIONAL_OR_KEYWORD), written(inspect.Parameter.KEYWORD_ONLY)


def surface():
    """Every public function, attribute and command, with its arguments."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            if not isinstance(thing, type):
                found[path] = parameters(thing)
                continue
            fields = [f.name for f in dataclasses.fields(thing)]
            for key in sorted(key for key in {*dir(thing), *fields} if key[0] != "_"):
                member = getattr(thing, key, None)
                found[f"{path}.{key}"] = parameters(member) if callable(member) else ([], [])
    for name, command in main.commands.items():
        words = [word for p in command.params for word in (*p.opts, *p.secondary_opts)]
        found[f"howsure {name}"] = (
            [w for w in words if w[0] != "-"],
            [w for w in words if w[0] == "-"],
        )
    return found


def test_every_released_name_argument_and_flag_is_still_there():
    today = surface()
    for name, (positional, keywords) in json.loads(PINNED.read_text()).items():
        assert name in today
        for pinned, now in zip(positional, today[name][0], strict=False):
            assert pinned in (now, now.partition("=")[0]), name  # It may have gained a default.
        added = today[name][0][len(positional) :]
        assert len(today[name][0]) >= len(positional), name
        assert all("=" in each for each in added), name
        assert set(keywords) <= set(today[name][1]), name


def test_each_newer_spelling_means_what_the_older_one_did(tmp_path):
    assert (
        sizing.sample_size(1000, 1, miss=0.07)
        == sizing.sample_size(1000, 1, confidence=0.93)
        == 930
    )
    assert sizing.plan(map(str, range(99)), miss=0.1).confidence == 0.9
    with pytest.raises(ValueError, match="give only miss"):
        sizing.recommend(1000, 1, miss=0.07, confidence=0.9)
    assert bisection.bisect_noisy(range(9), bool, probability=0.99).probability >= 0.99
    rule = sizing.acceptance_rule(5000, 250, sensitivity=0.95, flake_rate=0.02)
    assert rule.false_alarm_rate == pytest.approx(stats.binom.sf(rule.allowed, rule.sample, 0.02))
    bounds = randomness.margin_bounds({0: 1, 1: 1}, 10, 0.5, 0)
    assert bounds.false_alarm_rate == bounds.false_alarm == pytest.approx(112 / 1024)
    result = regression.compare(lambda: {"a": 1, "b": 1}, lambda: {"a": 1, "b": 1})
    assert (result.false_alarm, result.false_alarm_rate) == (1e-10, 2e-10)
    assert result.to_json(tmp_path / "out.json") == (tmp_path / "out.json").read_text()


@pytest.mark.parametrize("module", MODULES)
def test_every_public_function_documents_each_parameter_and_has_an_example(module):
    things = map(partial(getattr, module := importlib.import_module(module)), module.__all__)
    for function in (thing for thing in things if not isinstance(thing, type)):
        text, wanted = inspect.getdoc(function), inspect.signature(function).parameters
        section = text.partition("Parameters\n---")[2].partition("\n\n")[0]
        named = re.findall(r"\w+", " ".join(re.findall(r"^(\S.*?)(?: :|$)", section, re.MULTILINE)))
        assert sorted(named) == sorted(wanted), function.__name__
        assert all(each.kind != each.VAR_KEYWORD for each in wanted.values())
        assert ">>> " in text.partition("Examples\n---")[2], function.__name__


def keys(path):
    """The keys of a journal's job, of its details, and of all its records."""
    head, *records = map(json.loads, Path(path).read_text().splitlines())
    return set(head["job"]), set(head["details"]), {key for record in records for key in record}


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        (
            lambda path: sizing.backtest(sizing.plan(["a"]), bool, str.isdigit, journal=path),
            ("old new plan reruns timeout", "checks plan", "check version outcome note"),
        ),
        (
            lambda path: regression.compare(
                "echo 1s", "echo 1s", metric=True, max_runs=2, journal=path
            ),
            (
                "old new false_alarm k min_effect metric higher_is_better",
                "names seed",
                "first old new units line",
            ),
        ),
        (
            lambda path: bisection.bisect(range(3), bool, journal=path),
            (
                "search history known interleave noisy",
                "fulcrum confirm ends_first",
                "build outcome ran reference note output unit",
            ),
        ),
        (
            lambda path: bisection.bisect_noisy(range(3), bool, max_runs=2, journal=path),
            (
                "search history known interleave noisy",
                "confidence max_runs rarest interleave seed good_never_fails switch_cost",
                "build outcome ran reference note output unit",
            ),
        ),
        (
            lambda path: bisection.find_changes(range(3), bool, journal=path),
            (
                "search history known interleave noisy",
                "confidence max_runs rarest interleave seed noisy survey tolerance",
                "build outcome ran reference note output unit",
            ),
        ),
    ],
    ids=["backtest", "comparison", "bisect", "noisy", "changes"],
)
def test_a_journal_is_written_with_the_keys_of_version_1(job, expected, tmp_path):
    job(tmp_path / "journal")
    assert keys(tmp_path / "journal") == tuple(set(words.split()) for words in expected)


def test_a_stored_comparison_as_json_has_the_same_content_today():
    stored = json.loads((SAMPLES / "comparison-v1.json").read_text())
    today = json.loads(regression.load(SAMPLES / "comparison-v1.jsonl").to_json())
    assert today | {"sentence": "", "journal": ""} == stored | {"sentence": "", "journal": ""}


if __name__ == "__main__":
    rows = [f" {json.dumps(name)}: {json.dumps(each)}" for name, each in surface().items()]
    PINNED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
