"""A token in a command, a set-up, an output or a path reaches no page, figure or CSV unasked."""

import pytest
from click.testing import CliRunner

import howsure
from howsure import sizing
from howsure.cli import main

TOKEN = "s3cr3t"
# Its output has a token that its command line lacks.
SCRIPT = """
echo "Authorization: Bearer out-s3cr3t"
test "$(cat n)" -lt "$1" || { echo "401 for err-s3cr3t" >&2; exit 1; }
"""
TEST = f"KEY=cmd-{TOKEN} sh check.sh 3"
SETUP = f"--setup=: setup-{TOKEN}"
SIZE = f"KEY=cmd-{TOKEN} cat n"
JOBS = {
    "backtest": ["backtest", "ids.txt", "--old", f": {TOKEN}", "--new", TEST],
    "backtest of revisions": [
        "backtest",
        "ids.txt",
        "--old=main~4",
        "--new=main",
        SETUP,
        "--command",
        TEST,
    ],
    "flaky": ["flaky", "--failed=3", "--of=40", "--", TEST],
    "flaky on the old code": ["flaky", "--old=main~1", SETUP, "--", TEST],
    "compare": ["compare", "--metric", "--commands", f"echo {TOKEN} 1", f"echo {TOKEN} 2"],
    "compare revisions": ["compare", "main~4", "main", "--metric", SETUP, "--command", SIZE],
    "bisect": ["bisect", "main~4", "main", SETUP, "--", TEST],
    "bisect a score": ["bisect", "main~4", "main", "--metric", "--", f"echo {TOKEN} $(cat n)"],
    "bisect with no answer": ["bisect", "main~1", "main", "--", TEST],
    "bisect noisily": ["bisect", "--noisy", "main~4", "main", "--", TEST],
    "random": ["random", f'KEY={TOKEN} seq "$1"', "--weights", "1:1,2:1"],
    "compare files": ["compare", "{here}/old.csv", "{here}/new.csv"],
    "conclude": ["conclude", "{here}/old.xml", "{here}/reports"],
    "flake-rates": ["flake-rates", "{here}/old.xml", "{here}/reports"],
    "scan": ["scan", "{here}/history.csv", "--", SIZE],
}


@pytest.fixture
def here(repo, monkeypatch):
    files = {
        "check.sh": SCRIPT,
        "ids.txt": "a\nb\n",
        "old.csv": "name,seconds\n" + "".join(f"sort,1.{n}\n" for n in range(9)),
        "new.csv": "name,seconds\n" + "".join(f"sort,3.{n}\n" for n in range(9)),
        "old.xml": '<testsuite><testcase name="a"/><testcase name="b"/></testsuite>',
        "reports/a.xml": f'<testsuite><testcase name="a"><failure message="{TOKEN}"/></testcase>'
        '<testcase name="b"/></testsuite>',
        "reports/empty.xml": "",
        "history.csv": "commit,seconds\n"
        + "".join(f"abc{n:04},{1 + n // 20}.0{n % 3}\n" for n in range(40)),
    }
    for n in range(1, 6):
        repo.commit(f"Step {n}", files | {"n": str(n)})
    monkeypatch.chdir(repo.path)
    return str(repo.path)


def run(name, here, *options):
    command, *words = (word.replace("{here}", here) for word in JOBS[name])
    result = CliRunner().invoke(main, [command, *map(str, options), *words])
    assert result.exit_code in (0, 1, 3), result.output


@pytest.mark.parametrize("name", JOBS)
def test_what_a_command_writes_can_be_shared(name, here, tmp_path, cache):
    run(name, here, "--report", tmp_path / "page.md", "--plot", tmp_path / "plot.svg")
    for file in "page.md", "plot.svg":
        text = (tmp_path / file).read_text().replace("\\", "")
        assert not [each for each in (TOKEN, here, str(cache), "check.sh") if each in text], file


@pytest.mark.parametrize("name", ["backtest", "flaky", "compare", "bisect"])
def test_a_page_from_a_journal_has_the_command_only_if_asked(name, here, tmp_path):
    journal, page = tmp_path / "journal", tmp_path / "page.html"
    run(name, here, "--journal", journal)
    for asked in [], ["--verbatim"]:
        CliRunner().invoke(main, ["report", str(journal), "-o", str(page), *asked])
        assert (TOKEN in page.read_text()) == bool(asked)


def test_what_a_function_raised_stays_off_a_page_and_a_csv(tmp_path):
    def leak(*_):
        raise ConnectionError(f"https://me:{TOKEN}@db")

    backtest = sizing.backtest(["a"], bool, leak)
    results = backtest, sizing.check_fix(leak, 3, 40, journal=False)
    assert all(TOKEN in str(result) for result in results)
    assert TOKEN not in howsure.report(tmp_path / "page.md", *results).read_text()
    assert TOKEN not in backtest.to_csv()


def test_a_check_that_is_named_by_its_path_loses_the_folder(tmp_path):
    checks = [str(tmp_path / "case.json"), "/api/users/list"]
    page = howsure.report(tmp_path / "page.html", sizing.backtest(checks, bool, str.isdigit))
    assert str(tmp_path) not in page.read_text()
    assert all(name in page.read_text() for name in ("case.json", "/api/users/list"))
