"""Times of day, with or without a date, as seconds from the first."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scenarios.cells import MISSING, BadCell, Cells

DAY = 86400.0  # s
_CLOCK = (
    r"(?i)^(?:(?P<date>.*\d)(?:T|,?\s+))?(?:(?P<hours>\d+):)?(?P<minutes>\d\d?):"
    r"(?P<seconds>\d\d(?:[.,]\d+)?)\s*(?:(?P<half>[ap])\.?m\.?)?\s*"
    r"(?:Z|UTC|(?P<zone>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?$"
)
_PIECE = 100_000  # rows at a time, because each part of a cell is a string of its own


def is_clock(cells: Cells) -> bool:
    first = cells.first_valid_index()
    return first is not None and bool(re.search(r"\d:\d\d", str(cells.loc[first])))


def clock_seconds(cells: Cells, unit: str | None) -> NDArray[np.float64]:
    """A `unit` such as mm:ss says what a time of two parts means."""
    text = cells.dropna().astype(str).str.strip()
    text = text[~text.isin(MISSING)]
    undated = text.str.fullmatch(r"\d\d:\d\d:\d\d(?:\.\d+)?").all()
    try:  # Pandas reads the usual forms many times faster.
        stamps = pd.to_datetime(
            "2000-01-01T" + text if undated else text, format="ISO8601", utc=True
        )
        values = (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
        values = np.unwrap(values, period=DAY) if undated else values
    except ValueError:
        values = _by_parts(text, unit)
    seconds = pd.Series(np.round(values - values[0], 9), text.index)
    return np.array(seconds.reindex(cells.index), np.float64)


def _by_parts(text: Cells, unit: str | None) -> NDArray[np.float64]:
    # Parsing is slow, so rows that differ only in a closing fraction share their first one's.
    is_new, fractions = np.concatenate([_fractions(piece) for piece in _pieces(text)], axis=1)
    firsts = np.flatnonzero(is_new)
    parts = pd.concat(_parts(piece, unit) for piece in _pieces(text.iloc[firsts]))
    seconds = parts["seconds"].to_numpy() - fractions[firsts]
    if parts["date"].notna().any():
        seconds += _dates(parts["date"].ffill().bfill())
    elif np.isfinite(period := parts["period"].max()):
        seconds = np.unwrap(seconds, period=period)
    return np.asarray(np.repeat(seconds, np.diff(firsts, append=len(text))) + fractions)


def _pieces(text: Cells) -> Iterator[Cells]:
    return (text.iloc[at : at + _PIECE] for at in range(0, len(text), _PIECE))


def _fractions(text: Cells) -> NDArray[np.float64]:
    """Whether each cell differs from the one before in more than its fraction, and that."""
    stems = text.str.rstrip("0123456789")
    stems = stems.where(stems.str.endswith((".", ",")), text)
    pairs = zip(text.tolist(), stems.tolist(), strict=True)
    fractions = [float("0." + cell[len(stem) :]) for cell, stem in pairs]
    return np.array([stems.ne(stems.shift()), fractions], np.float64)


def _parts(text: Cells, unit: str | None) -> pd.DataFrame:
    found = text.str.extract(_CLOCK)
    if (bad := found["seconds"].isna()).any():
        raise BadCell(text[bad], "is not a time. Write it like 14:05:09.25")
    hours, minutes = found["hours"].astype(float), found["minutes"].astype(float)
    seconds = found["seconds"].str.replace(",", ".").astype(float)
    short = hours.isna()
    in_minutes = found["seconds"].str.len().gt(2).any() or (unit or "").lower() == "mm:ss"
    if short.any() and (not in_minutes or found["date"].notna().any()):
        raise BadCell(
            text[short], "could be hours and minutes, or minutes and seconds. Write h:mm:ss"
        )
    hours = hours.where(found["half"].isna(), hours % 12 + 12 * found["half"].isin(["p", "P"]))
    zone = found["zone"].astype(float).fillna(0)
    zone += np.copysign(found["zone_minutes"].astype(float).fillna(0) / 60, zone)
    seconds += 3600 * (hours.fillna(0) - zone) + 60 * minutes
    period = 3600.0 if short.all() else DAY
    if (minutes >= 60).any() or (hours >= 24).any():  # Elapsed time never starts again.
        period = np.inf
    return pd.DataFrame({"date": found["date"], "seconds": seconds, "period": period})


def _dates(dates: Cells) -> NDArray[np.float64]:
    """Seconds from the first date. Which part is the month matters only once the date changes."""
    codes, written = dates.factorize()
    if len(written) == 1:
        return np.zeros(len(dates))
    orders = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %Y", "%b %d %Y"]
    plain = pd.Index(written).str.replace(r"\W+", " ", regex=True)
    parsed = (pd.to_datetime(plain, format=order, errors="coerce") for order in orders)
    readings = {tuple((days - days[0]).total_seconds()) for days in parsed if not days.hasnans}
    if len(readings) > 1:  # A log that runs past midnight goes on with the next day.
        readings = {days for days in readings if (abs(np.diff(days)) == DAY).all()}
    if len(readings) != 1:
        raise BadCell(
            dates[codes == 1], "does not show which part is the month. Write it like 2027-01-31"
        )
    return np.take(np.array(readings.pop(), np.float64), codes)
