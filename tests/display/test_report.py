import errno
import html
import re
from pathlib import Path

import mistune
import pytest
from click.testing import CliRunner

import howsure
from howsure import bisection, randomness, regression, sizing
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
        regression.compare(lambda: {NASTY: 1}, lambda: {NASTY: 2}, seed=77),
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
            for part in (
                'class="decision"',
                '<img alt="Figure: ',
                "How often is this wrong?",
                "<details>",
                "howsure 0.",
            )
        ]
        assert places == sorted(places)
    assert "Seed 77" in sections[2]
    assert NASTY in html.unescape(sections[3])


def test_markdown_has_its_images_beside_it_and_users_text_stays_text(results, tmp_path):
    page = mistune.html(howsure.report(tmp_path / "my page.md", *results).read_text())
    assert re.findall('src="(.*?)"', page) == [f"my%20page-{n}.png" for n in (1, 2, 3, 4)]
    assert len(list(tmp_path.glob("my page-*.png"))) == 4
    assert not re.search("<b>|<em>|<a ", page)
    assert html.unescape(html.unescape(page)).replace("\u200b", "").count(NASTY) >= 6


def test_a_live_figure_reports_what_it_shows(tmp_path):
    assert "Backtest 277" in howsure.report(tmp_path / "a.md", explorers.size()).read_text()


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [("a.pdf", [], "end it in"), ("a.md", [], "is None"), ("a.md", [277], "is 277")],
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
        "echo 1",
        "echo 2",
        "--metric",
        "--report",
        str(tmp_path / "r.md"),
    ]
    assert CliRunner().invoke(main, words).exit_code == 1
    assert "**Regression: value rose" in (tmp_path / "r.md").read_text()


def test_a_live_view_of_a_comparison_is_reported_whole(tmp_path):
    result = regression.compare(lambda: 100, lambda: 110, tolerance=0.05, seed=1)
    pages = [
        howsure.report(tmp_path / "page.html", each).read_text()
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
