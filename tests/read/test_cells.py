import io

import pandas as pd
import pytest

from howsure._read.tables import read_table


def column(cells):
    table = read_table(io.StringIO("n\tx\n" + "".join(f"a\t{c}\n" for c in cells)), {"x": ["x"]})
    return table, table.cells["x"]


def dates(*cells):
    table, texts = column(cells)
    return table.dates(texts).tolist()


def quantities(cells, *given):
    table, texts = column(cells)
    return list(table.quantities(texts, *given).itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-01", "2024-03-13"),
        ("2024/03/01", "2024/3/13"),
        ("20240301", "20240313"),
        ("1 Mar 2024", "13 March 2024"),
        ("March 1st, 2024", "13-Mar-24"),
        ("01.03.2024", "13.03.2024"),
        ("3/1/2024", "3/13/2024"),
        ("1/3/24", "13/3/24"),
        ("24-03-01", "24-03-13"),
        ("2024-03-01", "13/03/2024"),
        ("Fri Mar 1 01:00:00 2024 +0100", "Tue Mar 12 19:00:00 2024 -0500"),
        ("Fri, 1 Mar 2024 01:00:00 +0100", "2024-03-13 02:00:00 +0200"),
        ("29/02/2024 23:00 -0100", "12/03/2024 23:00 -0100"),
        ("1709251200", "1710288000"),
        ("1709251200000", "1710288000000"),
        ("1709251200000000000", "1710288000000000000"),
        ("1709251200 +0100", "1710288000 -0500"),
        ("20240301000000", "20240313000000"),
        ("1 3 2024", "13 3 2024"),
        ("Fri Mar 01 2024 01:00:00 GMT+0100 (Central European Time)", "2024-03-13 02:00 UTC+2"),
        ("2024-03-01 01:00:00 +0100 CET", "2024-03-13 00:00:00 +0000 UTC"),
        ("1709251200000", "1710288000"),
        ("45352", "45364"),
    ],
    ids=str,
)
def test_dates_as_people_and_tools_write_them(cells):
    first, second = pd.Timestamp(2024, 3, 1, tz="UTC"), pd.Timestamp(2024, 3, 13, tz="UTC")
    assert dates(*cells, cells[0]) == [first, second, first]


def test_a_zone_s_name_keeps_the_order_when_the_clocks_go_back():
    summer, winter = dates("Sun Oct 27 02:40:00 CEST 2024", "Sun Oct 27 02:10:00 CET 2024")
    assert winter - summer == pd.Timedelta(minutes=30)


def test_day_and_month_are_not_asked_for_when_the_order_is_the_same():
    second, first, third = dates("02/03/2024", "01/03/2024", "03/03/2024")
    assert first < second < third


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("01/02/2024", "02/01/2024"), "row 2: '01/02/2024' could be 1 Feb.* or 2 Jan.*2024-12-31"),
        (("13/01/2024", "01/14/2024"), "row 3: '01/14/2024' has the month first.* in row 2"),
        (("2024-03-01", "soon"), "row 3: the x is 'soon'"),
        (("01/03/2024", "31/02/2024"), "row 3: the x is '31/02/2024'"),
        (("2024-03-01 10:00 EST", "2024-03-01 11:00 CET"), "row 2: the x is"),
        (("240301", "240313", "240402"), "row 3: '240313' could be"),
        (("now",), "row 2: the x is 'now'"),
        (("12:30",), "row 2: the x is '12:30'"),
        (("1 Mar",), "row 2: the x is '1 Mar'"),
    ],
)
def test_a_date_in_doubt_is_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        dates(*cells)


def test_a_cell_may_have_a_unit_of_its_own():
    cells = ["1183,32 ms", "1,2s", "900", "1m30.5s", "0:01:30", "1e3 µs"]
    found = [(1183.32, "ms"), (1.2, "s"), (900, "ms"), (90.5, "s"), (90, "s"), (1000, "µs")]
    assert quantities(cells, "ms") == found


def test_a_remark_in_the_header_is_no_unit():
    assert quantities(["1 s", "2 ms"], "p99") == [(1, "s"), (2, "ms")]


def test_counts_are_whole_so_a_mark_groups_thousands():
    for mark in ".,":
        table, texts = column([f"1{mark}200", "950"])
        assert table.counts(texts).tolist() == [1200, 950]
    table, texts = column(["2", "2.5"])
    with pytest.raises(ValueError, match=r"row 3: the x is '2\.5'; write a whole number"):
        table.counts(texts)


def test_different_things_may_have_units_of_different_kinds():
    names = pd.Series(["time", "size", "count"], [2, 3, 4])
    assert quantities(["1 s", "2 MB", "3"], "", names) == [(1, "s"), (2, "MB"), (3, "")]


@pytest.mark.parametrize(
    ("cells", "unit", "message"),
    [
        (["1 s", "2 MB"], "", "row 3: the x is '2 MB', but row 2 has '1 s'"),
        (["1 s", "900"], "", "row 3: the x is '900'.* give every number its unit"),
        (["95%", "94"], "", "row 3: the x is '94'"),
        (["980K", "1.1M"], "", "row 3: the x is '1.1M'"),
        (["2 MB"], "ms", "row 2: the x is '2 MB', but its unit is given as 'ms'"),
        (["1,234 ms"], "", "row 2: '1,234' could be 1234 or 1.234"),
        (["12 ± 3 ms"], "", "row 2: the x is '12 ± 3 ms'"),
    ],
)
def test_units_that_do_not_convert_are_refused(cells, unit, message):
    with pytest.raises(ValueError, match=message):
        quantities(cells, unit)
