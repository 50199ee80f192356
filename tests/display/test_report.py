import errno
import html
import re
from pathlib import Path

import mistune
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import howsure
from howsure import bisection, randomness, regression, sizing
from howsure._base.result import Lesson
from howsure.cli import main
from howsure.regression.explorers import values
from howsure.sizing import explorers

NASTY = "<b>*x*</b> | [a](b) $1$ ``` @team #12 & co"
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="module")
def results():
    coin = randomness.margin_bounds({NASTY: 1, "t": 1}, 100, 0, 0.2)
    return [
        sizing.recommend(2000, 20),
        coin.check([NASTY] * 100),
        regression.compare(lambda: {NASTY: 1}, lambda: {NASTY: 2}, higher_is_better=False, seed=77),
        bisection.bisect(["a", NASTY], "a".__eq__),
    ]


def test_html_is_one_file_with_the_decision_first(results, tmp_path):
    page = howsure.report(tmp_path / "new/page.html", *results, title=NASTY).read_text()
    assert [path.name for path in tmp_path.glob("new/*")] == ["page.html"]
    assert not re.search(r'(src|href)="(?!data:)|<script|<b>\*', page)
    sections = page.split("<section>")[1:]
    assert len(sections) == len(results)
    for section in sections:
        places = [
            section.index(part)
            for part in ('class="decision"', '<img alt="Figure: ', "How often is this wrong?")
        ]
        assert places == sorted(places)
    method = page.split("</section>")[-1]
    assert method.index("<details") < method.index("Seed 77") < method.index("howsure 0.")
    assert NASTY in html.unescape(sections[3])


def test_markdown_has_its_images_beside_it_and_users_text_stays_text(results, tmp_path):
    page = mistune.html(howsure.report(tmp_path / "my page.md", *results).read_text())
    assert re.findall('src="(.*?)"', page) == [f"my%20page-{n}.png" for n in (1, 2, 3, 4)]
    assert len(list(tmp_path.glob("my page-*.png"))) == 4
    assert not re.search("<b>|<em>|<a ", page)
    assert html.unescape(html.unescape(page)).replace("\u200b", "").count(NASTY) >= 6


@pytest.mark.parametrize("name", ["case.html", "case.md"])
def test_prose_code_and_figures_come_in_the_order_given_and_the_method_last(tmp_path, name):
    mine = Figure().subplots()
    mine.set(xlabel="minutes", ylabel="checks")
    code = "```python\nassert a<b, '<p>'\n```"
    ask = """
        Please **merge** this.

        | a | b |
        |---|---|
        | 1 | 2 |
    """
    plan = sizing.plan(map(str, range(2000)), seed=5)
    text = howsure.report(tmp_path / name, ask, plan, code, mine, "Thanks.").read_text()
    page = mistune.html(text) if name.endswith(".md") else text.split("<main>")[1]
    wanted = ["<strong>merge</strong>", "<td>2</td>", "277", "<img", "a&lt;b, "]
    wanted += ["Figure: checks against minutes", "Thanks.", "<details", "Seed 5"]
    places = [page.index(part) for part in wanted]
    assert places == sorted(places)
    assert not re.search("<h[12]", page)
    assert len(list(tmp_path.glob("*.png"))) == (2 if name.endswith(".md") else 0)


@pytest.mark.parametrize("name", ["case.html", "case.md"])
@pytest.mark.parametrize(
    ("prose", "reads"),
    [
        ("A <b>List<int></b>", "A <b>List<int></b>"),
        ("<script>\nalert(1)\n</script>", "<script>\nalert(1)\n</script>"),
        ("<!-- hidden", "<!-- hidden"),
        ("`<i>` and \\`<i>\\` and \\<i>", "<i> and `<i>` and <i>"),
        ("- <img src=x>\n\n> </details>", "<img src=x>\n\n\n</details>"),
        ("<https://example.org>", "https://example.org"),
    ],
)
def test_html_in_prose_stays_text(tmp_path, name, prose, reads):
    text = howsure.report(tmp_path / name, prose).read_text()
    page = MarkdownIt().render(text) if name.endswith(".md") else text.split("<main>")[1]
    assert BeautifulSoup(page, "html.parser").get_text().strip() == reads


def test_prose_loads_nothing_and_links_to_no_script(tmp_path):
    prose = "![a graph](https://example.org/a.png) [go](javascript:alert(1))"
    page = BeautifulSoup(howsure.report(tmp_path / "a.html", prose).read_text(), "html.parser")
    assert not page.find("img")
    assert [link["href"] for link in page("a")] == ["https://example.org/a.png"]


def test_a_long_list_is_cut_to_fit_a_comment_and_says_by_how_much(tmp_path):
    lines = [f"check number {n} regressed" for n in range(5000)]
    result = Lesson(howsure.Answer("No.", details="\n".join(lines)), dict, Figure)
    text = howsure.report(tmp_path / "a.md", result).read_text()
    more = int(re.search(r"and ([\d,]+) more", text)[1].replace(",", ""))
    assert text.count("regressed") + more == 5000


@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_a_frame_is_a_table_whose_cells_stay_text(tmp_path, name):
    frame = pd.DataFrame({"rate": [1 / 3, None], "file": [NASTY, tmp_path / "x"]}, ["old", "new"])
    text = howsure.report(tmp_path / name, frame).read_text()
    page = MarkdownIt().enable("table").render(text) if name == "a.md" else text
    cells = [cell.text.replace("\u200b", "") for cell in BeautifulSoup(page, "html.parser")("td")]
    assert cells == ["old", "0.333333", NASTY, "new", "", "…/x"]


def test_a_live_figure_moves_by_default(tmp_path):
    figure = explorers.size()
    assert 'type="range"' in howsure.report(tmp_path / "a.html", "Look.", figure).read_text()
    assert "<script" not in howsure.report(tmp_path / "a.html", figure, sliders=False).read_text()


def test_a_live_figure_reports_what_it_shows(tmp_path):
    assert "Backtest 277" in howsure.report(tmp_path / "a.md", explorers.size()).read_text()


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("a.pdf", [], "end it in"),
        ("a.md", [], "is None"),
        ("a.md", [277], "is 277"),
        ("a.md", ["```python\nx = 1"], "never closes"),
        ("a.md", ["word " * 14_000, Figure()], "takes 65,536"),
    ],
)
def test_wrong_input_writes_nothing(tmp_path, name, given, message):
    with pytest.raises(ValueError, match=message):
        howsure.report(tmp_path / name, *given)
    assert not list(tmp_path.iterdir())


def test_the_command_reports_every_kind_of_journal(tmp_path):
    journals = sorted(map(str, SAMPLES.glob("*.jsonl")))
    result = CliRunner().invoke(main, ["report", *journals, "-o", str(tmp_path / "all.html")])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "all.html").read_text().count('class="decision"') == len(journals)


def test_a_job_writes_its_own_report(tmp_path):
    words = [
        "compare",
        "--commands",
        "echo 1 s",
        "echo 2 s",
        "--metric",
        "--report",
        str(tmp_path / "r.md"),
    ]
    assert CliRunner().invoke(main, words).exit_code == 1
    assert "**Regression: value rose" in (tmp_path / "r.md").read_text()


def test_a_live_view_of_a_comparison_is_reported_whole(tmp_path):
    result = regression.compare(lambda: 100, lambda: 110, higher_is_better=False, seed=1)
    pages = [
        howsure.report(tmp_path / "page.html", each, sliders=False).read_text()
        for each in (result, values(result))
    ]
    assert pages[0] == pages[1]
    assert "A coin ordered" in pages[1]


def test_a_full_disk_leaves_the_earlier_page(tmp_path, monkeypatch):
    def half(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    (page := tmp_path / "page.html").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(ValueError, match=r"Cannot write .*page\.html: No space"):
        howsure.report(page, sizing.recommend(20, 1))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
