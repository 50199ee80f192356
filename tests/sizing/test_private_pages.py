"""Pages, figures and CSV hold no command line, output or absolute path."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from howsure.cli import main

FAILS = 'KEY=SECRET; echo $KEY $PWD "$1"; exit 1'


@pytest.mark.parametrize(
    "words",
    [
        ["flaky", "--failed", "3", "--of", "6", "--", FAILS],
        ["backtest", "ids.txt", "--old", "true SECRET", "--new", FAILS, "--output", "out.csv"],
        ["conclude", "runs/1.tap", "runs/2.tap", "--output", "out.csv"],
        ["flake-rates", "runs", "--output", "out.csv"],
        ["plan", "runs/2.tap", "--output", "out.csv"],
    ],
    ids=lambda words: words[0],
)
def test_a_planted_token_stays_in_the_terminal(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ids.txt").write_text("a\nb\n")
    Path("runs").mkdir()
    Path("runs/1.tap").write_text("1..2\nok 1 - a\nok 2 - b\n")
    Path("runs/2.tap").write_text(f"1..2\nok 1 - a\nok 2 - b\nBail out! SECRET {tmp_path}\n")
    outputs = "--report", "out.md", "--plot", "out.svg"
    assert "SECRET" in CliRunner().invoke(main, [words[0], *outputs, *words[1:]]).stdout
    written = [path.read_text() for path in Path().glob("out.*")]
    assert len(written) >= 2
    assert not any("SECRET" in text or str(tmp_path) in text for text in written)
