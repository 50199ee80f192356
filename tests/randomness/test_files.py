from io import StringIO

import pytest

from howsure.randomness import read_draws, read_reference


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("Outcome;Probability\n1;0,25\n2;0,75", {1: 0.25, 2: 0.75}),
        ("0.5, 1\n-2, 3", {0.5: 1, -2: 3}),
        ("007 1\n7 2", {"007": 1, "7": 2}),
        ("1.1,1\n1.10,2", {"1.1": 1, "1.10": 2}),
        ("NA,1\n1e5,1/2", {"NA": 1, "1e5": 0.5}),
    ],
)
def test_references(text, reference):
    assert read_reference(StringIO(text)) == reference


@pytest.mark.parametrize(
    ("text", "reference", "draws"),
    [
        ("1\n2.0\n7\nNone", {1: 1, 2: 1}, [1, 2, 7, "None"]),
        ("Roll\n0,5\n1", {0.5: 1, 1: 1}, [0.5, 1]),
        ("time,draw\n0,007\n1,7", {"007": 1, "7": 1}, ["007", "7"]),
        ("win\ndraw\nwin", {"win": 1, "draw": 1}, ["win", "draw", "win"]),
        ("True\nFalse", {True: 1, False: 1}, [True, False]),
    ],
)
def test_draws(text, reference, draws):
    assert read_draws(StringIO(text), reference) == draws


def test_an_unknown_first_row_is_not_dropped_in_silence():
    with pytest.raises(ValueError, match="row 1: 'pips' is neither"):
        read_draws(StringIO("pips\n1\n2"), {1: 1, 2: 1})
    assert read_draws(StringIO("pips\n1\n2"), {1: 1, 2: 1}, column="Pips") == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("outcome,count\n1,10\n2,10\n3,900", "looks like a tally"),
        ("roll,face\n1,3\n2,3\n3,3", "row counter"),
        (",0\n0,1\n1,2", "row 1: ',0' is neither"),  # as pandas saves a Series
        ("0\n1\n2", "row 1: '0' is neither"),
    ],
)
def test_a_table_that_is_not_a_list_of_draws(text, message):
    with pytest.raises(ValueError, match=message):
        read_draws(StringIO(text), dict.fromkeys([1, 2, 3], 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,50%\nb,30\nc,20", "add up to"), ("a,45%\nb,45%", "90.0%"), ("a,1\nb,1\nSum,2", "totals")],
)
def test_weights_that_cannot_be_meant(text, message):
    with pytest.raises(ValueError, match=message):
        read_reference(StringIO(text))


def test_a_negative_weight_names_its_row():
    with pytest.raises(ValueError, match="row 2: the weight is -1"):
        read_reference(StringIO("a,1\nb,-1"))
