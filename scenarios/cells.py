"""The cells of a table's column as numbers, however they were spelt."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Cells: TypeAlias = "pd.Series[Any]"  # indexed by line number

MISSING = [
    *("", "-", "--", "\u2013", "\u2014", "?", "nan", "-nan", "NaN", "NAN", "NA", "N/A", "n/a"),
    *("null", "NULL", "None", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!"),
]
# A number with thousands marks, by the file's decimal mark.
_GROUPED = {
    ".": r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?",
    ",": r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?",
}
_SPACE = "[\\s'\u2019]"
_OTHER = {".": ",", ",": "."}


class BadCell(ValueError):
    def __init__(self, cells: Cells, problem: str) -> None:
        """About the first of these cells."""
        self.text, self.line, self.problem = str(cells.iloc[0])[:60], int(cells.index[0]), problem


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that some number shows to be decimal, and that no other contradicts."""
    shown = {
        mark
        for cell in cells
        for mark, other in _OTHER.items()
        if re.fullmatch(rf"[+-]?[\d{other}]*\{mark}\d+(?:[eE][+-]?\d+)?", cell)
        and not re.fullmatch(_GROUPED[other], cell)
    }
    return shown.pop() if len(shown) == 1 else None


def texts(cells: Cells) -> Cells:
    """Those that pandas did not read as numbers. A long column can hold both kinds."""
    if cells.dtype.kind in "iuf":
        return cells.iloc[:0].astype(str)
    cells = cells.dropna()
    if cells.dtype == object:
        cells = cells[[type(cell) not in (float, int) for cell in cells.tolist()]]
    return cells.astype(str)


def numbers(cells: Cells, decimal: str | None, unit: str = "") -> NDArray[np.float64]:
    """NaN for empty cells. A cell may repeat its column's `unit`."""
    written = texts(cells)
    if written.empty:
        return cells.to_numpy(np.float64, na_value=np.nan)
    text = written.str.normalize("NFKC").str.strip().str.removesuffix(unit)
    # Spaces and apostrophes mark only thousands: "12 5" is not 125.
    parted = text.str.contains(rf"\d{_SPACE}+(?:\d\d?|\d{{4,}})(?:\D|$)")
    text = text.where(parted, text.str.replace(_SPACE, "", regex=True))
    text = text[~text.isin(MISSING)].str.replace("[\u2212\u2013]", "-", regex=True)
    decimal = decimal or decimal_mark(text[text.str.contains("[.,]")].iloc[:10_000])
    for mark in [decimal] if decimal else _OTHER:
        grouped = text.str.fullmatch(_GROUPED[mark])
        if not decimal and grouped.any():
            raise BadCell(
                text[grouped],
                f"has a '{_OTHER[mark]}' that could mark thousands or decimals. "
                "Save the file with commas between cells, decimal points and no thousands marks",
            )
        text[grouped] = text[grouped].str.replace(_OTHER[mark], "")
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    if values.isna().any():
        raise BadCell(written[values.index[values.isna()]], "is not a number. Write it like 1234.5")
    whole = pd.concat([cells.drop(written.index).astype(float), values.astype(float)])
    return np.asarray(whole.reindex(cells.index), np.float64)
