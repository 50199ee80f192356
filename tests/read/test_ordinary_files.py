"""Files as people save them, through every door: the package, the command and an upload."""

import datetime
import io

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from howsure import bisection, randomness, regression, sizing
from howsure.bisection.explorers import own_builds, own_history
from howsure.cli import main
from howsure.randomness.explorers import own_draws


def command(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


def upload(figure, control, path):
    content = path.read_bytes()
    file = {"name": path.name, "type": "", "size": len(content), "content": memoryview(content)}
    file["last_modified"] = datetime.datetime(2024, 3, 1, tzinfo=datetime.UTC)
    figure._controls[control].upload.value = (file,)
    return figure


def saved(path, text):
    """The text as it is, or as a workbook in which #DIV/0! is a real error cell."""
    if path.suffix == ".csv":
        path.write_text(text, encoding="utf-8")
        return path
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append(line.split(","))
    book.save(path)
    return path


READERS = {
    "history": (bisection.read_history, "commit,seconds\na,1\nb,{}\nc,2\nd,3"),
    "history's date": (bisection.read_history, "date,seconds\n2024-03-01,1\n{},2"),
    "builds": (bisection.read_builds, "build,score\na,1\nb,{}"),
    "a build's name": (bisection.read_builds, "build,result\na,pass\n{},fail"),
    "inventory": (sizing.read_inventory, "id,seconds\na,1\nb,{}"),
    "an id": (sizing.read_inventory, "id,seconds\na,1\n{},2"),
    "a step type": (sizing.read_inventory, "id,steps\na,fetch\nb,{}"),
    "draws": (randomness.read_draws, "outcome\n1\n{}\n2"),
    "reference": (randomness.read_reference, "outcome,weight\na,1\nb,{}"),
    "an outcome": (randomness.read_reference, "outcome,weight\n1,1\n{},1"),
    "benchmarks": (lambda path: regression.compare_files(path, path), "name,seconds\na,1\na,{}"),
    "checks": (lambda path: sizing.conclude(path, path), "id,outcome\na,pass\nb,{}"),
    "past runs": (sizing.flake_rates, "run,id,outcome\n1,a,pass\n{},a,fail"),
}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("reader", READERS)
def test_a_cell_with_an_error_is_refused_by_its_row(tmp_path, reader, ending):
    read, text = READERS[reader]
    with pytest.raises(ValueError, match=r"row 3: .* a spreadsheet's error"):
        read(saved(tmp_path / f"mine.{ending}", text.format("#DIV/0!")))


def test_the_command_and_an_upload_name_the_row_with_an_error(tmp_path):
    path = saved(tmp_path / "mine.xlsx", "build,score\na,1\nb,#N/A\nc,2\nd,3")
    ran = command("scan", path)
    assert (ran.exit_code, "mine.xlsx, row 3" in ran.output) == (2, True)
    figure = own_builds("build,result\na,pass\nb,fail")
    assert "mine.xlsx, row 3" in str(upload(figure, "table", path))


@pytest.mark.parametrize(
    "top",
    ["outcome ", "outcome:", "outcome (of a deal)", " Draw ", "Draws\n\noutcome", "\ufeffoutcome,"],
)
def test_no_header_cuts_a_draw_at_its_space(top):
    text = f"{top}\ngreen card\nred card\n"
    for reference in None, {"green card": 1, "red card": 1}:
        assert randomness.read_draws(io.StringIO(text), reference) == ["green card", "red card"]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "top", ["Values,", "Values", "Values,Values", "Sample,Result", "sample,42\nseed,7\n"]
)
def test_a_row_above_the_header_is_not_the_header(tmp_path, top, ending):
    path = saved(tmp_path / f"mine.{ending}", f"{top}\ntrial,value\n0,8.5\n1,7.25")
    for reference in None, stats.norm(8):
        assert randomness.read_draws(path, reference) == [8.5, 7.25]


def test_trial_numbers_are_never_the_draws():
    for reference in None, stats.norm(8):
        with pytest.raises(ValueError, match=r"row 2: 'trial' .* delete the rows above"):
            randomness.read_draws(io.StringIO("Values,\ntrial,wait\n0,8.5\n1,7.25"), reference)


def test_the_command_and_an_upload_read_draws_as_written(tmp_path):
    weights = saved(tmp_path / "weights.csv", "green card,1\nred card,1")
    rows = [f"{n},{card} card" for n, card in enumerate(["green", "red", "red", "green"] * 50)]
    grouped = saved(tmp_path / "a.csv", "\n".join(["Values,", "trial,value", *rows]))
    spaced = saved(tmp_path / "b.csv", "outcome \n" + "\n".join(r.split(",")[1] for r in rows))
    clean = randomness.check([row.split(",")[1] for row in rows], {"green card": 1, "red card": 1})
    figure = own_draws("red card\nred card", weights.read_text())
    for path in grouped, spaced:
        assert command("random", path, "--weights", weights).output.split() == str(clean).split()
        assert str(upload(figure, "source", path).result) == str(clean)


def history(date, value):
    """Thirty days, newest first, with a step up on the 16th."""
    days = [datetime.datetime(2024, 3, day, 9) for day in range(30, 0, -1)]
    times = [(1300 if day.day > 15 else 1000) + day.day * 7 % 11 for day in days]
    rows = [f"c{d.day:02},{d:{date}},{value(t)}" for d, t in zip(days, times, strict=True)]
    return "\n".join(["commit,date,load (ms)", *rows])


SPELLINGS = [
    ("%-d %b %Y", str),
    ("%d.%m.%Y", str),
    ("%a %b %-d %H:%M:%S %Y +0100", str),
    ("%F", lambda time: f"{time} ms" if time % 2 else f"{time / 1000:.4f} s"),
]


def test_a_history_gives_one_answer_however_its_dates_and_units_are_spelt(tmp_path):
    path = saved(tmp_path / "mine.csv", history("%F", str))
    clean, printed = bisection.scan(bisection.read_history(path)), command("scan", path)
    assert (printed.exit_code, "c16" in str(clean)) == (1, True)
    figure = own_history(path)
    for spelling in SPELLINGS:
        saved(path, history(*spelling))
        assert str(bisection.scan(bisection.read_history(path))) == str(clean)
        assert command("scan", path).output == printed.output
        assert str(upload(figure, "table", path).result) == str(clean)


def test_benchmarks_may_have_their_units_in_their_cells():
    def table(header, cells):
        return io.StringIO(f"name,{header},status\n" + "".join(f"load,{c}\n" for c in cells))

    old = [f"{1000 + n},pass" for n in range(8)]
    new = ["1.5 s,pass", *(f"{1500 + n} ms,pass" for n in range(1, 8))]
    bare = [f"{1500 + n},pass" for n in range(8)]
    for failed in [], [",fail"]:
        worded = regression.compare_files(table("ms", old), table("time", new + failed))
        plain = regression.compare_files(table("ms", old), table("ms", bare + failed))
        assert (str(worded), worded.outcome) == (str(plain), "regression")


def test_a_workbooks_text_may_group_thousands_and_its_numbers_do_not(tmp_path):
    path = tmp_path / "weights.xlsx"
    pd.DataFrame({"outcome": ["a", "b"], "weight": [1.125, 560]}).to_excel(path, index=False)
    assert randomness.read_reference(path) == {"a": 1.125, "b": 560}
    pd.DataFrame({"outcome": ["a", "b"], "weight": ["1.200", 560]}).to_excel(path, index=False)
    with pytest.raises(ValueError, match=r"row 2: '1\.200' could be 1\.2 or 1200"):
        randomness.read_reference(path)
