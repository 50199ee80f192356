"""Notebooks of a user's, run in a real kernel."""

import base64
import io

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from nbclient.output_widget import OutputWidget
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from howsure._display.handout import cells
from howsure._display.handout import page as pages
from howsure._display.templates import data_url
from howsure.cli import main

LIVE = """import howsure

@howsure.live(checks=(1, 100))
def minutes(ax, checks=40):
    ax.plot([0, checks], [0, 2 * checks])
    ax.set(xlabel="checks", ylabel="minutes")
    return f"{checks} checks take {2 * checks} minutes."

minutes"""


def code(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)})


def handed_out(folder, *cells):
    notebook = folder / "my notes.ipynb"
    elsewhere = {"name": "a-colleagues", "display_name": "Theirs", "language": "python"}
    nbformat.write(new_notebook(cells=list(cells), metadata={"kernelspec": elsewhere}), notebook)
    before = notebook.read_bytes()
    result = CliRunner().invoke(main, ["handout", str(notebook)])
    assert notebook.read_bytes() == before
    return result, notebook.with_suffix(".html")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("handout")


@pytest.fixture(scope="module")
def page(folder):
    Image.new("RGB", (4, 4)).save(folder / "a dot.png")
    result, file = handed_out(
        folder,
        new_markdown_cell(
            "# Our <suite>\n\nA share $p^2$. ![a dot](a%20dot.png) "
            "![far](https://example.org/a.png) "
            "[Next](next.ipynb#Start), [theirs](https://example.org/a.ipynb)"
        ),
        code(LIVE, "hide-input"),
        code("from howsure import sizing\nsizing.recommend(2000, 20)"),
        code("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.title('Mine');"),
        code("import os, sys\nprint('<b>', os.getcwd() + '/x')\nprint(1, file=sys.stderr)"),
        code("for n in range(9):\n    print(f'\\r{n}%', end='', flush=True)"),
        code("import ipywidgets\nipywidgets.interact(lambda n: print(n), n=3);"),
        code("6 * 7", "solution"),
        code("token = 'hunter2'", "remove-cell"),
        code("1 / 0", "raises-exception"),
    )
    assert result.exit_code == 0, result.output
    return BeautifulSoup(file.read_text(), "html.parser")


def test_the_slider_has_the_functions_own_answer_at_each_position(page):
    frames = page.select(".moving .frame")
    assert len(frames) > 10
    assert len({frame.img["src"] for frame in frames}) == len(frames)
    for frame in frames:
        checks = int(frame["data-value"])
        assert frame.p.text == f"{checks} checks take {2 * checks} minutes."
    assert [frame["data-value"] for frame in frames if not frame.has_attr("hidden")] == ["40"]


def test_nothing_is_fetched_and_every_picture_has_words(page):
    assert all(element["src"].startswith("data:") for element in page.select("[src]"))
    words = [image["alt"] for image in page("img")]
    assert all(words)
    assert {"p^2", "a dot", "Figure: Mine"} <= set(words)
    assert any("277" in alt for alt in words)
    assert [link["href"] for link in page("a")] == [
        "https://example.org/a.png",
        "next.html#Start",
        "https://example.org/a.ipynb",
    ]


def test_outputs_stay_text_and_name_no_folder(page, folder):
    printed = [each.text.strip() for each in page.select(".printed")]
    assert printed == ["<b> …/x", "8%", "42", "ZeroDivisionError: division by zero"]
    assert str(folder) not in str(page)


@pytest.mark.parametrize(
    ("source", "formulas", "words"),
    [
        ("From $5 to **$10**, or $1-$2.", [], "From $5 to $10, or $1-$2."),
        (r"At $5 or \$6, $2p$ and $ q $.", ["2p", "q"], "At $5 or $6,  and ."),
        (r"\begin{align} a &= 1 \\ b &= 2 \end{align}", ["a = 1", "b = 2"], ""),
    ],
)
def test_prices_stay_prices_and_formulas_are_set(source, formulas, words):
    prose = BeautifulSoup(cells._markdown(source, {}), "html.parser")
    assert ([image["alt"] for image in prose("img")], prose.text.strip()) == (formulas, words)


def test_prose_keeps_its_html_and_an_attachment_with_a_space_in_its_name():
    attached = {"a b.png": {"image/png": "AAAA"}}
    prose = cells._markdown("A <b>note</b> ![shot](attachment:a%20b.png)", attached)
    assert '<b>note</b> <img src="data:image/png;base64,AAAA"' in prose


def test_a_long_log_keeps_whole_lines_at_both_ends():
    lines = cells._text("\n".join(map(str, range(10**5)))).striptags().split()
    cut = lines.index("…")
    assert lines[:cut] == [*map(str, range(cut))]
    assert lines[-1] == "99999"
    assert len(lines) < 3000


def test_a_solution_is_folded_and_a_removed_cell_is_gone(page):
    assert page.select_one("details:not([open]) .printed").text == "42"
    assert "hunter2" not in str(page)


def test_nothing_is_sent_to_the_kernel_while_a_cell_runs(tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(OutputWidget, "send", lambda *_, **__: sent.append(1))
    source = "import ipywidgets\nipywidgets.interact(lambda n: print(n), n=3);"
    result, _ = handed_out(tmp_path, code(source))
    assert (result.exit_code, sent) == (0, [])


def test_code_can_be_folded_while_its_figure_shows(page):
    assert "howsure.live" in page.select_one("details:not([open]) pre").text
    assert page.select_one(".moving").find_parent("details") is None


@pytest.mark.parametrize(
    ("source", "cause"),
    [("tpyo + 1", "NameError"), (LIVE.replace("2 * checks]", "1 / 0]"), "division by zero")],
    ids=["a cell", "a live figure"],
)
def test_a_failure_names_its_cell_and_leaves_the_earlier_page(tmp_path, source, cause):
    (tmp_path / "my notes.html").write_text("earlier")
    result, file = handed_out(tmp_path, new_markdown_cell("Hello"), code(source))
    assert result.exit_code == 2
    assert "cell 2 " in result.output
    assert cause in result.output
    assert file.read_text() == "earlier"


@pytest.mark.parametrize("content", [b"", b"print(1)", b"[]", b'{"cells": 1}', b"\xff\xfe"])
def test_a_file_that_is_no_notebook_is_refused(tmp_path, content):
    (tmp_path / "a.ipynb").write_bytes(content)
    result = CliRunner().invoke(main, ["handout", str(tmp_path / "a.ipynb")])
    assert (result.exit_code, "not a Jupyter notebook" in result.output) == (2, True)


def test_the_sliders_pictures_shrink_until_the_page_fits(monkeypatch):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(256, size=(99, 99, 3), dtype="u1")).save(
        file, "png"
    )
    frame = f'<div class="frame"><img src="{data_url(file.getvalue())}"></div>'
    page = BeautifulSoup(f'<div class="moving">{frame * 5}</div>', "html.parser")
    monkeypatch.setattr(pages, "SIZE", 30_000)
    pages._shrink(page)
    assert len(page.encode()) < 30_000
    for image in page("img"):
        assert Image.open(io.BytesIO(base64.b64decode(image["src"].split(",")[1]))).width > 40
