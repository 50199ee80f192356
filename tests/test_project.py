"""Rules that hold across the whole project."""

import ast
import importlib
import inspect
import re
import subprocess
import sys
import tomllib
from functools import partial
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
MODULES = [
    "howsure",
    *(f"howsure.{topic}{part}" for topic in TOPICS for part in ("", ".explorers")),
]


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
        ("matplotlib", r"_display/|/drawing\.py|/lessons\.py"),
        ("ipywidgets", r"_display/|/explorers\.py"),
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


def imported_by(path):
    """The modules of ours that a file imports, inside its functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("howsure"):
            yield from (f"{node.module}.{name.name}".split(".") for name in node.names)


def test_the_maths_of_a_room_imports_neither_the_runner_nor_the_display():
    files = [path for topic in TOPICS for path in ROOT.glob(f"src/howsure/{topic}/*/*.py")]
    assert len(files) > 100
    for path in (path for path in files if path.stem != "explorers"):
        for parts in imported_by(path):
            module = parts[3] if parts[1] in TOPICS and len(parts) > 3 else parts[1]
            if module == "_run" or module.startswith("job"):
                assert path.stem.startswith("job"), (path, parts)
            if module in ("_display", "drawing", "lessons"):
                assert path.stem in ("drawing", "lessons"), (path, parts)


def test_the_source_has_no_long_signature_and_passes_no_locals_on():
    for path in ROOT.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.FunctionDef):
                assert len(node.args.args) + len(node.args.kwonlyargs) <= 15, (path, node.name)
            assert not (isinstance(node, ast.Name) and node.id == "locals"), path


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


@pytest.mark.parametrize("module", MODULES)
def test_every_public_function_documents_each_parameter_and_has_an_example(module):
    things = map(partial(getattr, module := importlib.import_module(module)), module.__all__)
    for function in filter(inspect.isfunction, things):
        text, wanted = inspect.getdoc(function), inspect.signature(function).parameters
        section = text.partition("Parameters\n---")[2].partition("\n\n")[0]
        named = re.findall(r"\w+", " ".join(re.findall(r"^(\S.*?)(?: :|$)", section, re.MULTILINE)))
        assert sorted(named) == sorted(wanted), function.__name__
        assert ">>> " in text.partition("Examples\n---")[2], function.__name__


LIMITS = """
import csv, importlib, pkgutil, sys
from unittest.mock import Mock
import matplotlib, numpy, PIL.Image

def limits():
    of_python = csv.field_size_limit(), sys.getrecursionlimit(), sys.get_int_max_str_digits()
    return of_python, PIL.Image.MAX_IMAGE_PIXELS, numpy.geterr(), repr(matplotlib.rcParams)

before = limits()
import howsure
for module in pkgutil.walk_packages(howsure.__path__, "howsure."):
    if module.name != "howsure.__main__":
        importlib.import_module(module.name)
assert limits() == before
server = Mock(**{"web_app.settings": {}})
sys.modules["howsure._display.saving"]._load_jupyter_server_extension(server)
assert server.web_app.settings == {}
"""


def test_howsure_changes_no_limit_of_another_library():
    subprocess.run([sys.executable, "-c", LIMITS], check=True)
