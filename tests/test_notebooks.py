"""The notebooks' own text and cells. nbval runs them, and compares their outputs."""

import os
import re
import subprocess
import symtable
import sys
from pathlib import Path

import nbformat
import pytest
from scipy import stats
from support import lesson

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
LESSONS = sorted(FOLDER.glob("[0-9]*.ipynb"))[1:]
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def cells_of(path):
    return nbformat.read(path, as_version=4).cells


def names(source):
    """The global names that some code binds, and all those that it uses."""
    top = symtable.symtable(source, "cell", "exec")
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    used, tables = set(), [top]
    for table in tables:
        tables += table.get_children()
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return bound, used


def namespace_for(source, earlier):
    """What the earlier cells leave for some code. To save time, only those that it needs run."""
    wanted, needed = names(source)[1], []
    for cell in reversed([cell for cell in earlier if cell.cell_type == "code"]):
        bound, used = names(cell.source)
        if bound & wanted:
            needed.insert(0, cell.source)
            wanted = wanted - bound | used
    namespace = {}
    exec("\n".join(needed), namespace)
    return namespace


def reply(source, namespace):
    """Run a cell, and give the value of its last line."""
    *body, last = source.splitlines()
    exec("\n".join(body), namespace)
    return eval(last, namespace)


def wrong_answers(answer):
    if isinstance(answer, tuple | list):
        first, second = answer
        yield from ((wrong, second) for wrong in wrong_answers(first))
        yield from ((first, wrong) for wrong in wrong_answers(second))
    elif answer is None or isinstance(answer, str):
        yield "something else"
    else:
        yield from (answer * 2, answer / 3)


def on_screen(cells):
    """The prose and the outputs that a reader sees before opening anything."""
    texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        data = output.get("data", {})
        texts.append(output.get("text") or data.get("text/html") or data.get("text/plain", ""))
    return re.sub(r"<details>.*?</details>", "", "\n".join(texts), flags=re.DOTALL)


@pytest.fixture(autouse=True)
def _beside_the_notebooks(monkeypatch):
    monkeypatch.chdir(FOLDER)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_are_committed_executed_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # nbval passes an unexecuted cell without comparing anything.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = [output for cell in code for output in cell.outputs]
    assert not code or any("image/png" in output.get("data", {}) for output in outputs)
    assert not any(output.get("name") == "stderr" for output in outputs)
    assert "widgets" not in notebook.metadata
    assert "widget-view" not in path.read_text()
    texts = [output.get("text") or output["data"].get("text/plain", "") for output in outputs]
    assert not re.search(r"/(tmp|home|root|work|Users|var)/|\.jsonl", "\n".join(texts))


def test_the_start_notebook_leads_everywhere():
    assert all(f"]({path.name})" in NOTEBOOKS[0].read_text() for path in NOTEBOOKS[1:])


@each_lesson
def test_the_start_notebook_gives_each_lessons_own_minutes(path):
    minutes = re.search(r"\*About (\d+) minutes", cells_of(path)[0].source)[1]
    assert f"]({path.name}) | {minutes} |" in cells_of(NOTEBOOKS[0])[0].source


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_links_lead_to_pages_that_the_site_has_too(path):
    prose = "\n".join(cell.source for cell in cells_of(path) if cell.cell_type == "markdown")
    pages = {each.name for each in NOTEBOOKS}
    pages |= {f"../docs/{each.name}" for each in FOLDER.parent.glob("docs/*.md")}
    assert set(re.findall(r"\]\(([^)#]+)", prose)) <= pages


@each_lesson
def test_each_lesson_has_the_one_shape(path):
    cells = cells_of(path)
    text = "\n".join(f"{cell.metadata.get('tags', '')}\n{cell.source}" for cell in cells)
    rest = text
    for part in "**Guess", "'by-hand'", "@howsure.live", "## Your own", "## Exercises":
        assert part in rest
        rest = rest.partition(part)[2]
    assert "## What to remember" in text
    assert "## When this does not apply" in text
    assert "<summary>Solution" in rest


@each_lesson
def test_the_method_by_hand_is_short_and_its_comparison_notices_a_slip(path):
    cells = cells_of(path)
    (at,) = [i for i, cell in enumerate(cells) if "by-hand" in cell.metadata.get("tags", [])]
    method = cells[at].source
    comparison = next(cell.source for cell in cells[at + 1 :] if "lesson.agree(" in cell.source)
    assert len([line for line in method.splitlines() if line]) <= 12
    both = f"{method}\n{comparison}"
    exec(both, namespace_for(both, cells[:at]))
    slipped = method.replace(*cells[at].metadata["slip"])  # a mistake that a reader could make
    with pytest.raises(AssertionError, match="They differ"):
        exec(f"{slipped}\n{comparison}", namespace_for(both, cells[:at]))


@each_lesson
def test_each_guess_has_an_answer_whose_bold_words_are_nowhere_on_the_screen(path):
    cells = cells_of(path)
    text = "\n".join(cell.source for cell in cells)
    for question in text.split("**Guess")[1:]:
        answer = re.search(r"<summary>Answer</summary>(.*?)</details>", question, re.DOTALL)
        assert answer, question[:80]
        keys = re.findall(r"\*\*(.*?)\*\*", answer[1])
        assert keys
        for key in keys:
            pattern = rf"(?<![\w.,]){re.escape(key)}(?![.,]?\w)"
            assert not re.search(pattern, on_screen(cells), re.IGNORECASE), key


@each_lesson
def test_each_solution_runs_where_it_stands_and_only_a_right_answer_is_accepted(path):
    cells = cells_of(path)
    for at, cell in enumerate(cells):
        if "<summary>Solution" in cell.source:
            blank, earlier = cells[at - 1].source, cells[: at - 1]
            (solution,) = re.findall(r"```python\n(.*?)\n```", cell.source, re.DOTALL)
            assert "remove-cell" in cells[at - 1].metadata.get("tags", [])  # from the handout
            check = blank.splitlines()[-1]
            assert solution.endswith(check)
            assert reply(blank, namespace_for(blank, earlier)).startswith("Put your answer")
            namespace = namespace_for(solution, earlier)
            assert reply(solution, namespace) == "Right!"
            for wrong in wrong_answers(namespace["answer"]):
                assert reply(check, namespace | {"answer": wrong}).startswith("Not yet")


def figure_in(notebook, name):
    return namespace_for(name, cells_of(FOLDER / notebook))[name]


@pytest.mark.parametrize("line", [6, 10])
def test_the_first_picture_shades_the_false_alarms_and_the_misses(line):
    (axes,) = figure_in("01_being_wrong.ipynb", "trade")(line=line).plot().axes
    shaded = {patch.get_label(): patch.get_data().values.sum() / 100 for patch in axes.patches}
    assert shaded["false alarms"] == pytest.approx(stats.binom.sf(line, 100, 0.05), abs=0.003)
    assert shaded["misses"] == pytest.approx(stats.binom.cdf(line, 100, 0.15), abs=0.003)


@pytest.mark.parametrize(("sample", "verdict"), [(276, "is too small"), (277, "is enough")])
def test_the_second_lessons_misses_drop_under_the_line_at_277(sample, verdict):
    drawn = figure_in("02_how_many_checks.ipynb", "heap")(sample=sample)
    bars = {round(bar.get_center()[0]): bar.get_height() for bar in drawn.plot().axes[0].patches}
    assert bars == pytest.approx({k: 100 * stats.hypergeom.pmf(k, 2000, 20, sample) for k in bars})
    assert verdict in str(drawn)


JOB = r"journal=True|backtest_pytest\("  # A backtest of revisions keeps one unasked.


@pytest.mark.parametrize("number", ["03", "07", "08", "09"])
def test_the_next_cell_finds_the_journal_of_the_terminal_command(number, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # Ours are slow to load.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    cells = cells_of(next(FOLDER.glob(f"{number}_*.ipynb")))
    (job,) = [i for i, cell in enumerate(cells) if re.search(JOB, cell.source)]
    (at,) = [i for i, cell in enumerate(cells) if "```sh" in cell.source]
    assert cells[job].cell_type == "code"
    assert "progress=" not in cells[job].source
    name = re.search(r"repo=(\w+)", cells[job].source)[1]
    repo = namespace_for(name, cells[:job])[name]
    command = re.search(r"```sh\n(.*?)```", cells[at].source, re.DOTALL)[1]
    command = command.replace("howsure compare", "howsure compare --max-runs 4")  # to save time
    ran = subprocess.run(command, shell=True, cwd=repo, capture_output=True, text=True)

    reopen, shown = cells[at + 1].source.replace("= False", "= True"), []
    exec(reopen, namespace_for(reopen, cells[:at]) | {"display": shown.append})
    (answer,) = shown
    assert str(getattr(answer, "result", answer)).splitlines()[0] in ran.stdout


def test_every_answer_belongs_to_one_exercise():
    code = [cell.source for path in LESSONS for cell in cells_of(path) if cell.cell_type == "code"]
    assert sorted(re.findall(r'lesson\.check\("(.*?)"', "".join(code))) == sorted(lesson.ANSWERS)


@pytest.mark.parametrize(
    ("exercise", "answer", "said"),
    [
        ("red build", 0.4, "Right!"),
        ("red build", 0.5, "too high"),
        ("red build", 0.2, "too low"),
        ("red build", 39, "such as 0.25 for 25%"),
        ("red build", "often", "give a number"),
        ("red build", float("nan"), "give a number"),
        ("one step type", 11, "give two answers"),
        ("one step type", (11, ...), "in place of the dots"),
        ("one step type", (11, 20), "Not yet: for the second, that is too low."),
        ("two coins", ("No answer", "Failed"), "Right!"),
    ],
)
def test_a_check_nudges(exercise, answer, said):
    assert said in lesson.check(exercise, answer)
