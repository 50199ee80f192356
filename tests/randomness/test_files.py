import contextlib
from collections import Counter
from io import StringIO
from itertools import product

import pytest
from scipy import stats

from howsure.randomness import check, read_draws, read_reference


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("Outcome;Probability\n1;0,25\n2;0,75", {1: 0.25, 2: 0.75}),
        ("0.5, 1\n-2, 3", {0.5: 1, -2: 3}),
        ("007 1\n7 2", {"007": 1, "7": 2}),
        ("1.1,1\n1.10,2", {"1.1": 1, "1.10": 2}),
        ("1E+00,1\n2E+01,3", {1: 1, 20: 3}),
        ('a,"1,500"\nb,"4,500"', {"a": 1500, "b": 4500}),  # The shares are the same either way.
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
        ("caf\xe9\ncafe\u0301", {"cafe\u0301": 1}, ["cafe\u0301"] * 2),
        ("value\n805 ms\n7.5 ms", stats.expon(), [805, 7.5]),
        ("value (ms)\n805 ms\n1.2 s\n5", None, [805, 1200, 5]),
        ("5 GB\n1 TB", {"5 GB": 1, "1 TB": 1}, ["5 GB", "1 TB"]),
        ("trial value\n0 8.5\n1 7.5", None, [8.5, 7.5]),
        ("n;value\n1;1.200\n2;7,5", None, [1200, 7.5]),
        ("True\nFalse", {True: 1, False: 1}, [True, False]),
    ],
)
def test_draws(text, reference, draws):
    assert read_draws(StringIO(text), reference) == draws


@pytest.mark.parametrize(
    ("text", "reference", "message"),
    [
        ("value\n805 ms\n1.2 s", None, "row 3: '1.2 s' is in another unit"),
        ("n;value\n1;1.200\n2;950", None, "row 2: '1.200' could be 1.2 or 1200"),
        ("a b", {"a b": 1, "a\xa0b": 1}, "cannot tell the outcomes"),
    ],
)
def test_draws_that_could_be_read_in_two_ways(text, reference, message):
    with pytest.raises(ValueError, match=message):
        read_draws(StringIO(text), reference)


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


LOOT = {"common": 3, "rare": 1}


@pytest.mark.parametrize(
    "text",
    [
        "rarity,weight\ncommon,3\nrare,1",
        "Drop table\n\nChance;Item name\n3;common\n1;rare",
        "tier: probability\ncommon: 3\nrare: 1",
    ],
)
def test_the_one_column_beside_the_weights_holds_the_outcomes(text):
    assert read_reference(StringIO(text)) == LOOT


def test_an_outcome_spelled_like_a_header_is_still_an_outcome():
    assert read_reference(StringIO("o,1\np,2\nq,3")) == {"o": 1, "p": 2, "q": 3}


@pytest.mark.parametrize(
    ("text", "advice", "old", "new"),
    [
        ("item,odds\ncommon,3\nrare,1", "call the columns", "item,odds", "outcome,weight"),
        ("outcome,odds\ncommon,3\nrare,1", "call the columns", "odds", "weight"),
        ("common,three\nrare,1", "otherwise write a number", "three", "3"),
        ("id,rarity,weight\n1,common,3\n2,rare,1", "Head one 'outcome'", "rarity", "outcome"),
        ("outcome,id,odds\ncommon,1,3\nrare,2,1", "Head one 'weight'", "odds", "weight"),
        (
            "outcome,count,chance\ncommon,3,1\nrare,1,1",
            "just one of them 'weight'",
            "count",
            "weight",
        ),
        (",weight\ncommon,3\nrare,1", "call the columns", ",weight", "outcome,weight"),
        ("rarity,weight\nname,tickets\ncommon,3\nrare,1", "units, delete", "name,tickets\n", ""),
        ("common,2\nrare,1\ncommon,1", "sum of the weights", "2\nrare,1\ncommon,1", "3\nrare,1"),
        ("common,3\nrare,1\nTotal,4", "totals; delete it", "Total,4", ""),
        ("common,3\nrare,1\nSum,4", "totals; delete it", "Sum,4", ""),
        ("common,75%\nrare,25", "every weight a % sign", "25", "25%"),
        ("outcome,weight\ncommon,3\nrare,", "fill it in", "rare,", "rare,1"),
        ('common,"3,000"\nrare,1000', "leave out thousands separators", "3,000", "3000"),
        ("common,3\nrare,-1", "give 0 or more", "-1", "1"),
        ("common,0\nrare,0", "give at least one outcome a weight", "0\nrare,0", "3\nrare,1"),
    ],
)
def test_following_the_advice_on_weights_gives_the_right_reference(text, advice, old, new):
    with pytest.raises(ValueError, match=advice):
        read_reference(StringIO(text))
    reference = read_reference(StringIO(text.replace(old, new)))
    assert reference.keys() == LOOT.keys()
    assert reference["common"] == 3 * reference["rare"]


@pytest.mark.parametrize(
    ("text", "advice", "mended", "draws"),
    [
        ("pips\n1\n2", "header, rename it 'outcome'", "outcome\n1\n2", [1, 2]),
        ("7\n1\n2", "put a row 'outcome' above", "outcome\n7\n1\n2", [7, 1, 2]),
        ("roll\npips\n1\n2", "unit, delete the row", "roll\n1\n2", [1, 2]),
        ("roll\n1\n\n2\n2", "row 3: .* write None", "roll\n1\nNone\n2\n2", [1, "None", 2, 2]),
        ('1\n2\n""\n2', "row 3: .* delete the empty rows", "1\n2\n2", [1, 2, 2]),
        ("roll,by\n1,a\n,b", "fill it in", "roll,by\n1,a\n2,b", [1, 2]),
        ("roll,face\n1,2\n2,2\n3,1", "one column headed", "outcome\n2\n2\n1", [2, 2, 1]),
        ("roll,count\n1,2\n2,1", "a row for each draw", "outcome\n1\n1\n2", [1, 1, 2]),
        ("roll,times\n1,2\n2,1\n1,1", "a row for each draw", "outcome\n1\n1\n2\n1", [1, 1, 2, 1]),
        ("draw,value\n1,2\n2,2", "just one of them 'outcome'", "draw,outcome\n1,2\n2,2", [2, 2]),
    ],
)
def test_following_the_advice_on_draws_gives_the_right_draws(text, advice, mended, draws):
    die = dict.fromkeys([1, 2, 3], 1)
    with pytest.raises(ValueError, match=advice):
        read_draws(StringIO(text), die)
    assert read_draws(StringIO(mended), die) == draws


@pytest.mark.parametrize(
    "text", ["Rolls, seed 1\n\nroll\n1\n2\n2\n\n", "1\n\n2\n\n2\n", "roll\n1\n2\n\nroll\n2"]
)
def test_titles_double_spacing_and_joined_files_lose_no_draw(text):
    assert read_draws(StringIO(text), {1: 1, 2: 1}) == [1, 2, 2]


def test_an_impossible_draw_that_is_spelled_like_a_header_is_not_dropped():
    games = {"win": 1, "loss": 1}
    assert read_draws(StringIO("win\ndraw\nloss\ndraw"), games) == ["win", "draw", "loss", "draw"]
    with pytest.raises(ValueError, match="put a row 'outcome' at the top"):
        read_draws(StringIO("draw\nwin\ndraw\nloss"), games)
    with pytest.raises(ValueError, match="row 4: 'draw' could be a draw"):
        read_draws(StringIO("draw\nwin\nloss\ndraw"), games)
    assert read_draws(StringIO("outcome\ndraw\nwin\ndraw\nloss"), games).count("draw") == 2


def test_a_row_counter_is_no_continuous_draw():
    with pytest.raises(ValueError, match="row counter"):
        read_draws(StringIO("sample,wait\n1,0.5\n2,0.1\n3,0.2"), stats.uniform(0, 3))


@pytest.mark.parametrize("unit", ["(ms)", "[s]", "-", "ms"])
def test_a_row_of_units_is_never_a_draw_or_a_weight(unit):
    with contextlib.suppress(ValueError):
        assert read_draws(StringIO(f"value\n{unit}\n0.5\n2"), stats.expon()) == [0.5, 2]
    with contextlib.suppress(ValueError):
        assert read_reference(StringIO(f"rarity,weight\n-,{unit}\ncommon,3\nrare,1")) == LOOT


@pytest.mark.parametrize(
    ("text", "dice", "faces"), [("2d6", 2, 6), (" d20\n", 1, 20), ("3D4", 3, 4), ("2d1", 2, 1)]
)
def test_dice_are_the_ways_to_roll_each_total(text, dice, faces):
    rolls = product(range(1, faces + 1), repeat=dice)
    assert read_reference(StringIO(text)) == Counter(map(sum, rolls))


def test_many_dice_are_exact_and_not_taken_for_counts_of_draws():
    reference = read_reference(StringIO("30d6"))
    assert sum(reference.values()) == 6**30
    assert "looks like counts" not in str(check([105] * 100, reference))
