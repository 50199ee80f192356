import io
from fractions import Fraction

import openpyxl
import pandas as pd
import pytest

from howsure import sizing
from howsure._read import grids, tables

COLUMNS = {"id": ["id", "name"], "time": ["time", "seconds"]}
CLEAN = "id,time\n007,1.5\n1e5,2\nNA,30.25\ncafé,4\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(content, **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = "mine.csv"
    table = tables.read_table(file, COLUMNS, **options)
    numbers = table.numbers(table.cells["time"])
    return dict(zip(table.unique("id"), map(numbers.get, table.cells["time"]), strict=True))


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


ROWS = [["ID", "Time"], ["007", 1.5], [], ["1e5", 2], ["NA", 30.25], ["café", 4]]
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n\n,\n"),
    "title": 'Timings, by id; "nightly\n\n' + CLEAN,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "loud header": CLEAN.replace("id,time", " ID , Time (s) "),
    "synonyms": CLEAN.replace("id,time", "Name,Seconds"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("time,", "time"),
    "quoted decimal commas": 'id,time\n007,"1,5"\n1e5,2\nNA,"30,25"\ncafé,4',
    "other columns": "x,time,id\n,1.5,007\na,2,1e5\nb,30.25,NA\nc,4,café",
    "two files joined": CLEAN.replace("NA,", "id,time\nNA,"),
    "no-break spaces": CLEAN.replace(",", "\N{NO-BREAK SPACE},"),
    "full-width": CLEAN.replace("1.5", "\uff11\uff0e\uff15").replace("time", "time\uff08s\uff09"),
    "joined with their byte-order marks": CLEAN.replace("NA,", "\ufeffid,time\nNA,"),
    "a wrapped header": CLEAN.replace("time", '"Time\n(s)"'),
    "a row of groups": "Name,Seconds\n" + CLEAN,
    "a total": CLEAN + "Total,37.75\n",
    "xlsx": workbook([["Read me"]], [["A title"], *ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form):
    assert read(SAVED[form]) == {"007": 1.5, "1e5": 2, "NA": 30.25, "café": 4}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "mine.csv is empty"),
        ("id,time\n", "no rows"),
        ("id;length\na;1", "mine.csv has no time column: row 1 has 'id' and 'length'"),
        ("title\n\nid,time\na,1\n\na,2", "row 6: the id 'a' is also in row 4"),
        ("id,time\na,1\n,2", "row 3: the id is empty"),
        ("id,time\na,1\nb,soon", "row 3: the time is 'soon'"),
        ("id,time\na,1\nb,2,5", "row 3: it has more cells"),
        ("x\nid,time\na,1\nb,2,5,6", "row 4: it has more cells"),
        ('id,time\na,1\n"b,2\nc,3', "row 3: a quote is never closed"),
        ('id,time\n"a,1\nb",2', "row 2: the id runs over several lines"),
        ('id,time\na,"1,234"', "row 2: '1,234' could be 1234 or 1.234"),
        ("id;time\na;950\nb;1.234", "row 3: '1.234' could be 1.234 or 1234"),
        ("id;time\na;1.5\nb;2,5", "row 3: '2,5' has a decimal comma"),
        ("id,time\na,1\nTotal,1", "row 3: this looks like a row of totals"),
        (CLEAN + "Total,40", "row 6: this looks like a row of totals"),
        ("n,id,time\n1,1,4\n2,2,6\nMean,,5", "row 4: this looks like a row of totals"),
        ("id\ttime\na\t950\nb\t1.234", "row 3: '1.234' could be 1.234 or 1234"),
        ("id,time (s)\n,ms\na,1", r"the unit 'ms' under 'time \(s\)'"),
        ("name,seconds\na,1\n\nid,time,note\nb,2,x", "row 4: it has more cells"),
        ("name,seconds\na,1\n\nid,time\nb,2", "row 4: the time is 'time'"),
        ("id,time,Time\na,1,2", "'time' and 'Time' could each be the time"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not text or xlsx"),
        (b"PK\x03\x04 broken", "Cannot read mine.csv as an xlsx"),
        (workbook(ROWS, ROWS), "on sheets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "binary",
)
def test_an_unclear_file_is_refused_with_its_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_other_rows_settle_what_a_separator_in_a_number_means():
    assert read("id;time\na;1.234\nb;2,5") == {"a": 1234, "b": 2.5}
    assert read('id,time\na,"1,234"\nb,2.5') == {"a": 1234, "b": 2.5}
    assert read("id,time\na,1.234") == {"a": Fraction("1.234")}


@pytest.mark.parametrize("text", ["a,1\nb c,2", "a: 1\nb c: 2", "a\t1\nb c\t2", '"a" 1\n"b c" 2'])
def test_a_typed_table_needs_no_header(text):
    assert read(text, headerless=True) == {"a": 1, "b c": 2}


def test_data_is_not_taken_for_a_header_or_a_total():
    text = "name,note\nid,x\ntotal,y\ntest\uff3b\uff11\uff3d,z\ntotal,w"
    table = tables.read_table(io.StringIO(text), COLUMNS, optional=["time"])
    assert list(table.cells["id"]) == ["id", "total", "test\uff3b\uff11\uff3d", "total"]


def test_the_other_columns_come_with_their_units():
    text = "id,time,load,save (ms),\n-,s,ms,ms,\na,1,2,3,x"
    table = tables.read_table(io.StringIO(text), COLUMNS)
    assert table.rest.to_dict("list") == {"load (ms)": ["2"], "save (ms)": ["3"]}


def test_a_single_column_is_not_split():
    table = tables.read_table(io.StringIO("id\na,b\nc;d\n1 2"), {"id": ["id"]})
    assert list(table.cells["id"]) == ["a,b", "c;d", "1 2"]


def test_exported_text_is_no_formula_and_reads_back_whole():
    ids = ["=1+1", "+1", "-x", "@SUM(A1)", "'=x", "'quoted'", "007"]
    text = tables.csv_text(pd.DataFrame({"id": ids, "time": -1}))
    assert not any(line[0] in "=+-@" for line in text.splitlines())
    assert read(text) == dict.fromkeys(ids, -1)


def test_limits_and_missing_files(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"Cannot read .*absent\.csv: No such file"):
        tables.read_table(tmp_path / "absent.csv", COLUMNS)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="larger than 1 GB"):
        tables.read_table(tmp_path / "huge.csv", COLUMNS)
    monkeypatch.setattr(grids, "MAX_ROWS", 10)
    with pytest.raises(ValueError, match="more than 10 rows"):
        read("id,time\n" + "a,1\n" * 100)
    monkeypatch.setattr(grids, "MAX_BYTES", 10_000)
    with pytest.raises(ValueError, match="unpacks to more than"):
        read(workbook(ROWS))


def test_a_stray_byte_changes_nothing_else():
    content = "id,note\ncafé,x\nb,5 ".encode() + b"\xb5s\n"
    assert tables.read_source(io.BytesIO(content))[1] == "id,note\ncafé,x\nb,5 µs\n"


@pytest.mark.parametrize(
    ("declared", "written", "name"),
    [
        ("ISO-8859-2", "iso-8859-2", "liczy_zniżkę"),
        ("cp437", "cp437", "café"),
        ("US-ASCII", "utf-8", "café"),
        ("Shift_JIS", "shift_jis", "割引"),
        ("UTF-8", "utf-16", "zniżkę"),  # as a redirect in PowerShell leaves it
        ("utf-16", "utf-8", "zniżkę"),  # as .NET's StringWriter does
    ],
)
def test_xml_declares_its_own_encoding(declared, written, name):
    text = f'<?xml version="1.0" encoding="{declared}"?><testsuite><testcase name="{name}"/>'
    report = io.BytesIO(f"{text}</testsuite>".encode(written))
    assert sizing.read_junit(report)["id"].tolist() == [name]
