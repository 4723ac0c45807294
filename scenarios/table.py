"""A CSV or xlsx table whose headers carry units, as logs and speed profiles do."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scenarios import cells, units
from scenarios.clock_times import clock_seconds, is_clock
from scenarios.document import match_word, reading_text
from scenarios.errors import InputError, Where
from scenarios.table_header import (
    HEADER_WITHIN,
    NUMBER,
    Layout,
    find_layout,
    is_number,
    name_and_unit,
)
from scenarios.workbook import sheet_text

MAX_BYTES = 2_000_000_000
_TOTAL = r"(?i)(?:grand |sub)?(?:totals?|sum|mean|average|avg|min|max|count|std)\b"
_LONGEST_LINE = 100_000  # characters


@dataclass(frozen=True)
class Column:
    header: str
    name: str
    unit: str | None
    cells: cells.Cells


@dataclass(frozen=True)
class Table:
    file: str
    header_line: int
    headers: Sequence[str]
    columns: Sequence[Column]  # only those that were wanted
    decimal: str | None  # the decimal mark, where the file shows it
    notes: Sequence[str]  # on what was left out
    quoted: int = 0  # lines inside quotation marks, which may have been meant as rows

    def find(self, name: str) -> Column | None:
        found = [c for c in self.columns if match_word(name, (c.header, c.name))]
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are called '{name}'. Keep one")
        return found[0] if found else None

    def numbers(self, column: Column, unit: str, otherwise: str = "") -> NDArray[np.float64]:
        """The column in an SI unit, with NaN for empty cells.

        `otherwise` tells of another way to give the unit than in the header.
        """
        try:
            if unit == "s" and is_clock(column.cells):
                return clock_seconds(column.cells, column.unit)
            scale, offset = self._conversion(column, unit, otherwise)
            values = cells.numbers(column.cells, self.decimal, column.unit or "")
            return np.where(np.isfinite(values), values * scale + offset, np.nan)
        except cells.BadCell as bad:
            raise self.error(f"'{bad.text}' in '{column.header}' {bad.problem}", bad.line) from None

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(message, Where(self.file, line or self.header_line))

    def _conversion(self, column: Column, unit: str, otherwise: str) -> tuple[float, float]:
        advice = f"Write the header like '{column.name} [{units.shown_unit(unit)[0]}]'{otherwise}"
        if column.unit is None:
            raise self.error(f"the column '{column.header}' has no unit. {advice}")
        try:
            return units.conversion(column.unit, unit)
        except ValueError as error:
            raise self.error(f"in '{column.header}', {error}. {advice}") from None


def read_table(path: Path, wanted: Sequence[str], open_ended: Sequence[str] = ()) -> Table:
    """Read the wanted columns. Past a last column named in `open_ended`, any cells may follow."""
    file = str(path)
    with reading_text(path), _opened(path, wanted) as text:
        layout = find_layout(_head(text), wanted)
        if layout is None:
            raise InputError(
                "found no header with commas, semicolons or tabs between its names. "
                "Start the file like 'time [s],speed [rpm]'",
                Where(file),
            )
        if not layout.wanted:
            return Table(file, layout.line, layout.headers, [], None, [])
        frame, quoted = _read_rows(text, layout, file)
    notes = [f"{quoted} lines are inside quotation marks, and are not rows"] * (quoted > 0)
    if not match_word(layout.headers[-1], open_ended):
        _check_surplus(frame, len(layout.headers), file)
    frame = frame[layout.wanted].dropna(how="all")
    if remarks := _remarks(frame, layout):
        notes.append(
            f"text among the rows is left out: {len(remarks)} in all, from line {remarks[0]}"
        )
        frame = frame.drop(remarks)
    if frame.empty:
        raise InputError("there are no rows below the header", Where(file, layout.line))
    columns = []
    for index in layout.wanted:
        name, unit = name_and_unit(header := layout.headers[index])
        if unit is None and index < len(layout.units):
            unit = layout.units[index].strip("[]() ") or None
        columns.append(Column(header, name, unit, frame[index]))
    return Table(file, layout.line, layout.headers, columns, layout.decimal, notes, quoted)


def table_text(path: Path, wanted: Sequence[str], most: int) -> str:
    """The first characters of the table, as CSV even where it is a workbook's."""
    with reading_text(path), _opened(path, wanted) as text:
        return text.read(most)


@contextmanager
def _opened(path: Path, wanted: Sequence[str]) -> Iterator[TextIO]:
    where = Where(str(path))
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES / 1e9:g} GB. Split it", where)
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError("is a kind of workbook that is not read. Save it as xlsx or CSV", where)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        yield sheet_text(path, HEADER_WITHIN, partial(_choose_sheet, wanted, where))
    else:
        with path.open(encoding="utf-8-sig") as text:
            yield text


def _choose_sheet(wanted: Sequence[str], where: Where, heads: dict[str, str]) -> str:
    layouts = {name: find_layout(_head(io.StringIO(head)), wanted) for name, head in heads.items()}
    named = {name: len(layout.wanted) if layout else -1 for name, layout in layouts.items()}
    best = [name for name in named if named[name] == max(named.values())]
    if len(best) > 1 and named[best[0]] > 0:
        raise InputError(f"the sheets {', '.join(best)} all fit. Save one by itself", where)
    return best[0]


def _head(text: TextIO) -> list[str]:
    return list(islice(iter(lambda: text.readline(_LONGEST_LINE), ""), HEADER_WITHIN))


class _Rows(io.TextIOBase):
    """The text below the header, after a first line that tells pandas how wide a row may be."""

    def __init__(self, first: str, text: TextIO) -> None:
        self._first, self._text, self.lines = first, text, 0

    def read(self, size: int | None = -1) -> str:
        first, self._first, rest = self._first, "", self._text.read(size or -1)
        self.lines += rest.count("\n")
        return first + rest.replace("\0", "\ufffd")  # Pandas would end a number there.


def _read_rows(text: TextIO, layout: Layout, file: str) -> tuple[pd.DataFrame, int]:
    """The wanted columns, the last one, and the one past it; and the lines within quotes."""
    text.seek(0)
    for _ in range(layout.above):
        text.readline()
    width = len(layout.headers)
    rows: Any = _Rows(layout.separator.join(map(str, range(width + 1))) + "\n", text)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                rows,
                sep=layout.separator,
                usecols=sorted({*layout.wanted, width - 1, width}),
                index_col=False,
                decimal=layout.decimal or ".",
                # Where the cells are not separated by commas, 1.500 may be 1500.
                dtype=None if layout.decimal or layout.separator == "," else str,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=cells.MISSING,
            )
    except pd.errors.ParserError as error:
        problem = "a quotation mark is never closed" if "EOF inside" in str(error) else error
        raise InputError(f"the rows cannot be read: {problem}".strip(), Where(file)) from None
    frame.columns = frame.columns.astype(int)
    frame.index += layout.above + 1
    return frame, max(rows.lines - len(frame), 0)


def _check_surplus(frame: pd.DataFrame, width: int, file: str) -> None:
    """A remark may follow a row. But a comma inside a number would have moved its cells along."""
    surplus, last = frame[width].dropna(), frame[width - 1]
    if surplus.empty:
        return
    moved = surplus.astype(str).map(is_number)
    usual = last.drop(surplus.index).dropna().iloc[:100].astype(str).map(is_number)
    if len(surplus) < len(last) and not usual.any():
        moved |= last[surplus.index].astype(str).map(is_number, na_action="ignore").eq(True)
    if moved.any():
        raise InputError(
            "this row has more cells than the header. With decimal commas, separate cells by ';'",
            Where(file, int(moved.index[moved][0])),
        )


def _remarks(frame: pd.DataFrame, layout: Layout) -> list[int]:
    """Lines among the rows that hold a comment, the header again, or a total."""
    first = frame[layout.wanted[0]]
    text = cells.texts(first)
    text = text[~text.str.match(NUMBER)]
    if not 0 < len(text) <= first.count() / 2:  # With more, it is a column of labels.
        return []
    rows = frame.loc[text.index]
    comment = rows.count(axis=1) == 1
    for again in (layout.headers, layout.units):
        if len(again) > layout.wanted[-1]:
            same = [rows[i].fillna("").astype(str).str.strip() == again[i] for i in layout.wanted]
            comment |= np.all(same, axis=0)
    total = text.str.match(_TOTAL)
    return list(text.index[comment | total])
