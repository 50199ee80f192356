"""Rules that hold across the whole project."""

import doctest
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
import yaml

from howsure import bisection, randomness, regression, sizing
from howsure.cli import main

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
TOPICS = {
    "sizing": sizing,
    "randomness": randomness,
    "regression": regression,
    "bisection": bisection,
}


def test_conda_and_pip_install_the_same_things():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pip = {*project["dependencies"], *extras["notebooks"], *extras["test"]}
    conda = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert conda[-2:] == ["pip", {"pip": ["--editable ."]}]
    assert {name.replace("-base", "") for name in conda[:-2]} == {
        "python" + project["requires-python"],
        *pip,
    }
    assert all(re.fullmatch(r"[\w-]+>=[\d.]+", name) for name in conda[:-2])


def test_the_maths_loads_no_drawing_library():
    everything = "; ".join(f"from howsure.{topic} import *" for topic in TOPICS)
    code = f"import sys; {everything}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "ipywidgets", "scipy.stats"} & set(loaded)


@pytest.mark.parametrize(
    ("library", "homes"),
    [
        ("matplotlib", r"_display/|_plots\.py|_lessons\.py"),
        ("ipywidgets", r"_display/|_by_hand\.py"),
        ("subprocess", "_run/"),
        ("click", "cli/"),
    ],
)
def test_each_library_stays_in_its_layer(library, homes):
    users = [
        path.relative_to(ROOT).as_posix()
        for path in ROOT.glob("src/**/*.py")
        if re.search(rf"^(import|from) {library}\b", path.read_text(), re.MULTILINE)
    ]
    assert users
    assert [user for user in users if not re.search(homes, user)] == []


def test_the_commands_in_the_manual_have_those_options():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *NOTEBOOKS]
    lines = re.findall(
        r"(?:`|^|\")howsure ([a-z-]+)([^`\n]*)", "".join(p.read_text() for p in pages), re.MULTILINE
    )
    lines = [
        (name, rest)
        for name, rest in lines
        if name not in ("journal", "comparison", "bounds", "settings")
    ]
    assert {name for name, _ in lines} == set(main.commands)
    for name, rest in lines:
        known = {flag for option in main.commands[name].params for flag in option.opts}
        ours = re.sub("'.*?'", "", rest.partition(" -- ")[0])
        assert set(re.findall(r" (--[a-z-]+)", ours)) <= known, rest


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_are_committed_executed_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # nbval passes an unexecuted cell without comparing anything.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = [output for cell in code for output in cell.outputs]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not any(output.get("name") == "stderr" for output in outputs)
    assert "widgets" not in notebook.metadata
    assert "widget-view" not in path.read_text()


@pytest.mark.parametrize("path", NOTEBOOKS[1:-1], ids=lambda path: path.stem)
def test_each_lesson_has_its_parts_and_its_solutions_are_right(path):
    text = "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)
    for part in "minutes", "**Guess", "## What to remember", "## When this does not apply":
        assert part in text
    solutions = re.findall(r"<details>(.*?)</details>", text, re.DOTALL)
    assert len(solutions) >= 2
    for solution in solutions:
        test = doctest.DocTestParser().get_doctest(solution, dict(TOPICS), path.name, None, 0)
        failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
        assert tried
        assert not failed


def test_links_lead_somewhere_and_the_start_notebook_leads_everywhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *NOTEBOOKS]:
        for target in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
    assert all(f"]({path.name})" in NOTEBOOKS[0].read_text() for path in NOTEBOOKS[1:])
