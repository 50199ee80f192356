"""A journal is not resumed once what its runs depended on has changed."""

import shutil
import types
from pathlib import Path

import pytest

from howsure import sizing
from howsure._run import journal
from howsure._run.job import started

CHECKS = [*"abcdef"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my tools").mkdir()
    Path("my tools/run").write_text('#!/bin/sh\n. "$(dirname "$0")/lib.sh"; echo "$1" >> log\n')
    Path("my tools/run").chmod(0o755)
    Path("my tools/lib.sh").write_text(": helper.py settings.ini\n")
    Path("helper.py").write_text("import deeper\n")
    for name in "deeper.py", "settings.ini", "log":
        Path(name).write_text("1\n")


def backtest(new='"my tools/run"'):
    return sizing.backtest(CHECKS, "true", new, journal="journal")


@pytest.mark.parametrize("name", ["my tools/run", "my tools/lib.sh", "settings.ini", "deeper.py"])
@pytest.mark.parametrize("deleted", [False, True])
def test_a_named_journal_is_refused_once_a_file_has_changed(name, deleted):
    assert backtest().passed
    kept = Path("journal").read_bytes()
    if deleted:
        Path(name).unlink()
    else:
        Path(name).write_text(Path(name).read_text() + "# edited\n")
    with pytest.raises(ValueError, match="may be stale"):
        backtest()
    assert Path("journal").read_bytes() == kept
    assert sizing.load("journal").passed


def test_what_the_runs_write_and_a_file_that_is_saved_again_are_no_change():
    backtest()
    Path("helper.py").write_text(Path("helper.py").read_text())
    assert backtest().passed
    assert Path("log").read_text().split() == ["1", *CHECKS]


def test_an_edit_made_while_the_job_ran_is_a_change():
    edit = 'test "$1" != a || sed -i.old s/1/2/ settings.ini'
    backtest(edit)
    with pytest.raises(ValueError, match=r"'settings\.ini' changed"):
        backtest(edit)


CELL = """
BROKEN, calls = "z", 0
def works(name): return name != BROKEN
def check(name):
    global calls
    calls += 1
    return works(name)
"""


@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        ("BROKEN = 'a'", "BROKEN in works"),
        ("def works(name): return False", "works"),
        ("def check(name): return False", None),
        ("unrelated = 1", ""),
        (CELL, ""),
    ],
)
def test_a_function_is_known_by_the_constants_and_functions_that_it_reads(edit, stale):
    exec(CELL, notebook := {})
    backtest(notebook["check"])
    exec(edit, notebook)
    if stale == "":
        calls = notebook["calls"]
        assert backtest(notebook["check"]).passed
        assert notebook["calls"] == calls
    else:
        with pytest.raises(ValueError, match=stale or "Name a new journal|stale"):
            backtest(notebook["check"])


def test_a_number_that_a_function_closes_over_counts():
    def below(limit):
        return lambda name: CHECKS.index(name) < limit

    backtest(below(9))
    with pytest.raises(ValueError, match="limit in <lambda>"):
        backtest(below(3))


def earlier_runs(journal, pinned, measured):
    """How many runs a job finds. It adds one, and is left unfinished."""
    with started(
        "trial", {}, {}, {"journal": journal}, answer=print, pinned=pinned, measured=[measured]
    ) as job:
        job.journal.append({"run": 1})
        return len(job.journal.records) - 1, job.finish(done=False)


def test_a_journal_that_nobody_named_is_resumed_only_if_pinned_and_unchanged(tmp_path):
    command = f"cat {tmp_path / 'settings.ini'} helper.py"
    assert [earlier_runs(True, True, command)[0] for _ in range(2)] == [0, 1]
    Path("helper.py").write_text("A checkout has its own.")
    assert earlier_runs(True, True, command)[0] == 2
    Path("settings.ini").write_text("2")
    assert earlier_runs(True, True, command)[0] == 0

    (first, _), (second, path) = (earlier_runs(True, False, command) for _ in range(2))
    assert (first, second, earlier_runs(path, False, command)[0]) == (0, 0, 1)


def test_a_journal_that_does_not_say_what_it_ran_opens_but_is_not_resumed():
    shutil.copy(Path(__file__).parents[1] / "samples/comparison-v1.jsonl", "journal")
    old = journal.read("journal")
    with (
        pytest.raises(ValueError, match="an earlier release wrote it"),
        started(old.kind, old.job, {}, {"journal": "journal"}, answer=print, measured=[len]),
    ):
        pass
    assert journal.read("journal").records == old.records


@pytest.mark.parametrize("command", ['cd v2 && sh run "$1"', "FOLDER=v2 sh v2/r*n", "sh v2/wrap"])
def test_code_that_a_command_reaches_through_a_folder_counts(command):
    Path("v2").mkdir()
    Path("v2/run").write_text("exit 0")
    Path("v2/wrap").write_text('. "$(dirname "$0")/run"')
    assert backtest(command).passed
    Path("v2/run").write_text("exit 1")
    with pytest.raises(ValueError, match="v2/run' changed"):
        backtest(command)


def test_a_module_that_a_function_uses_counts():
    shop = types.ModuleType("shop")
    shop.__file__ = "deeper.py"
    exec("def check(name): return bool(shop)", notebook := {"shop": shop})
    backtest(notebook["check"])
    Path("deeper.py").write_text("2")
    with pytest.raises(ValueError, match="the module shop"):
        backtest(notebook["check"])


def test_a_journal_that_nobody_named_is_not_resumed_in_other_surroundings(monkeypatch):
    earlier_runs(True, True, "true")
    monkeypatch.setenv("TERM_SESSION_ID", "another terminal")
    assert earlier_runs(True, True, "true")[0] == 1
    monkeypatch.setenv("MODE", "strict")
    assert earlier_runs(True, True, "true")[0] == 0
