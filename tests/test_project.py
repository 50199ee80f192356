"""Rules that hold across the whole project."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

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


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *NOTEBOOKS]:
        for target in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
