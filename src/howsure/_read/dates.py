"""A column of dates, as pandas reads them, with one order of day and month for all its rows."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import pandas as pd

from howsure._base.words import quoted

Refuse = Callable[[object, str], NoReturn]  # is given a row and the cause
SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")
_UNIX = r"(?:\d{9,10}|\d{13}|\d{16}|\d{19})(?:\.\d*)?(?: [-+]\d{4})?"  # git adds the zone
_THREE_NUMBERS = r"(?<![\d:./-])(\d\d?)[./ -] ?\d\d?[./ -] ?\d\d(?!:)"  # as in 01/02/24
_ZONE = r"\b(?!GMT|SAT|OCT|SEPT)([A-Z]{2,4}T)\b"
_ORDERS = {"day": {"dayfirst": True}, "month": {}, "year": {"yearfirst": True}}
_MEND = "write the dates as 2024-12-31"


def dates_in(cells: pd.Series[str], refuse: Refuse) -> pd.Series[pd.Timestamp]:
    """Each cell's time in UTC. If day and month may be swapped, the order is still certain."""
    texts = cells.drop_duplicates()
    if texts.str.fullmatch(_UNIX).all():
        dates = _unix(texts.str.partition(" ")[0])
    elif texts.str.fullmatch(r"\d{5}(?:[.,]\d*)?").all():
        days = texts.str.replace(",", ".").astype(float)
        dates = pd.to_datetime(days, unit="D", origin=SPREADSHEET_EPOCH, utc=True).dt.round("s")
    else:
        dates = _written(texts, refuse)
    for row, text in texts[dates.isna()].items():
        refuse(row, f"the {cells.name} is {quoted(text)}; {_MEND}, or as Unix time.")
    return dates.set_axis(texts).reindex(cells).set_axis(cells.index)


def _unix(texts: pd.Series[str]) -> pd.Series[pd.Timestamp]:
    """Seconds since 1970, or thousandths of them and so on: just one gives a date in our time."""
    thousands = (texts.str.partition(".")[0].str.len() - 9) // 3
    seconds = texts.astype(float) / 1000.0**thousands
    return pd.to_datetime(seconds, unit="s", utc=True, errors="coerce")


def _respelt(texts: pd.Series[str]) -> pd.Series[str]:
    """Without the forms that pandas misreads, GMT+1 and 240301, or refuses: zones' names."""
    texts = texts.str.replace(r"(?:GMT|UTC)(?=[-+])", "", regex=True)
    texts = texts.str.replace(r"^(\d\d)(\d\d)(\d\d)(?![\d.])", r"\1-\2-\3", regex=True)
    texts = texts.str.replace(r"(?<=:\d\d)([.\d]* ?[-+][\d:]+) ?\D+$", r"\1", regex=True)
    names = texts.str.extract(_ZONE)[0]
    if names.isna().any() or names.str.replace("[SD]?T$", "", regex=True).nunique() > 1:
        return texts
    # A name may stand for several zones. Within one, only summer time bears on the order.
    summer = names.str.fullmatch(r".*DT|..+ST") & (names.nunique() > 1)
    winter = texts.str.replace(_ZONE, "+0000", regex=True)
    return winter.mask(summer, texts.str.replace(_ZONE, "+0100", regex=True))


def _written(texts: pd.Series[str], refuse: Refuse) -> pd.Series[pd.Timestamp]:
    """The dates, NaT for what is none. If several orders fit and agree, the closest together."""
    spelt = _respelt(texts)
    first = spelt.str.extract(_THREE_NUMBERS)[0].dropna().astype(int)
    plain = _parsed(spelt.drop(first.index))
    if first.empty:
        return plain
    numeric = spelt[first.index]
    days = numeric.str.extract(rf"({_THREE_NUMBERS}\d*)")[0]  # A clock's zone may move the day.
    readings: list[pd.Series[pd.Timestamp]] = []
    misfits: dict[str, int] = {}
    for part, order in _ORDERS.items():
        # Where a date does not fit the order that was asked for, pandas tries another.
        tried = _parsed(days, **order)
        if tried.isna().any() and part == "day":
            return _parsed(spelt).mask(tried.isna().reindex(texts.index, fill_value=False))
        fits = getattr(tried.dt, part) % 100 == first
        if not fits.all():
            misfits[part] = fits.index[~fits][0]
            continue
        dates = _parsed(numeric, **order)
        whole = pd.concat([plain, dates]).reindex(texts.index) if len(plain) else dates
        if whole.isna().any():
            return whole
        if part != "year" or all(_span(whole) < _span(other) for other in readings):
            readings.append(whole)  # Any 13/03/24 could be in 2013, but few are.
    if not readings:
        row, other = misfits["day"], misfits["month"]
        refuse(
            row,
            f"{quoted(texts[row])} has the month first, but {quoted(texts[other])} in row {other} "
            f"has the day first; {_MEND}.",
        )
    closest, *others = sorted(readings, key=_span)
    for rival in others:
        moved = closest.rank() != rival.rank()
        if moved.any():
            row = texts.index[moved & (closest != rival)][0]
            refuse(
                row,
                f"{quoted(texts[row])} could be {closest[row]:%-d %B %Y} or {rival[row]:%-d %B %Y}"
                f", and that changes the order of the rows; {_MEND}.",
            )
    return closest


def _parsed(texts: pd.Series[str], **order: Any) -> pd.Series[pd.Timestamp]:
    """What pandas makes of each text, but for "now", "12:30" and "1 Mar", which it fills in."""
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(texts, format="mixed", utc=True, errors="coerce", **order)
    dated = texts.str.replace(r"\d+:[\d:.]+(?: ?[-+][\d:]+)?", "", regex=True).str.contains(r"\d")
    return dates.where(dated & (dates.dt.year >= SPREADSHEET_EPOCH.year + 2))


def _span(dates: pd.Series[pd.Timestamp]) -> pd.Timedelta:
    return dates.max() - dates.min()
