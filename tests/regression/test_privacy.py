"""A page or a figure holds no command line, output or absolute path."""

import io
import json

import pytest

from howsure import regression, report

TOKEN = "planted777"


def assert_private(result, folder, name=None):
    """The terminal shows the token, and so would a verbatim page; nothing else does."""
    page = report(folder / "page.md", result).read_text()
    figure = io.StringIO()
    result.plot(name).savefig(figure, format="svg")
    assert TOKEN not in page + figure.getvalue()
    assert str(folder) not in page
    assert TOKEN not in json.dumps(json.loads(result.to_json())["answer"])
    assert TOKEN in result.answer.verbatim + result.answer.commands()


def test_two_commands_and_the_line_that_was_read(tmp_path):
    old, new = (f"KEY={TOKEN} echo {TOKEN} took {n}" for n in (1, 2))
    result = regression.compare(old, new, metric=True, max_runs=4, journal=tmp_path / "runs")
    assert_private(result, tmp_path)
    assert_private(regression.load(tmp_path / "runs"), tmp_path)
    assert "the old command" in result.answer.question


def test_the_command_that_would_find_the_commit(repo, tmp_path):
    for size in 1, 1, 2:
        repo.commit("Work", {"size": f"{size} B"})
    options = {"command": "cat size", "setup": f"KEY={TOKEN} true", "false_alarm": 0.05}
    assert_private(regression.compare_revisions(repo, "HEAD~2", metric=True, **options), tmp_path)


@pytest.mark.parametrize("files", [1, 2])
def test_hyperfine_names_its_results_by_their_commands(files, tmp_path):
    results = [
        {"command": f"curl -H {TOKEN} v{n}", "times": [n, n + 0.1, 9], "exit_codes": [0, 0, 1]}
        for n in (1, 2)
    ]
    paths = [tmp_path / "old.json", tmp_path / "new.json"][:files]
    for n, path in enumerate(paths):
        path.write_text(json.dumps({"results": results[n::files]}))
    result = regression.compare_files(*paths)
    assert_private(result, tmp_path, name=f"curl -H {TOKEN} v2")


def test_the_last_words_of_a_saved_run_that_broke(tmp_path):
    line = "BenchmarkA-8 1 {} ns/op\n"
    (tmp_path / "old.txt").write_text(line.format(1) + "PASS\n")
    (tmp_path / "new.txt").write_text(line.format(2) + f"panic: bad key {TOKEN}\nFAIL\n")
    result = regression.compare_files(tmp_path / "old.txt", tmp_path / "new.txt")
    assert_private(result, tmp_path)
    assert "broke" in result.answer.decision
