"""The sheets of an xlsx file as CSV text, so that one reader serves both."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from datetime import timedelta
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from scenarios.errors import InputError, Where

MAX_UNPACKED = 500_000_000  # bytes


def sheet_text(path: Path, head: int, choose: Callable[[dict[str, str]], str]) -> io.StringIO:
    """`choose` names the sheet to read, from the first `head` rows of each."""
    where = Where(str(path))
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED:
                limit = f"{MAX_UNPACKED / 1e6:g} MB"
                raise InputError(f"unpacks to more than the limit of {limit}. Save as CSV", where)
        # openpyxl warns of drawings and styles that it skips.
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, "openpyxl") as file:
            book: Any = file.book
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # Some programs state a size that cuts rows off.
            heads = {n: _as_csv(islice(s.rows, head)).getvalue() for n, s in sheets.items()}
            return _as_csv(sheets[choose(heads)].rows)
    except InputError:
        raise
    except Exception as error:  # Damage raises whatever the zip or XML reader does.
        raise InputError(f"cannot be read as an xlsx workbook: {error}", where) from None


def _as_csv(rows: Iterable[Iterable[Any]]) -> io.StringIO:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_shown, row) for row in rows)
    text.seek(0)
    return text


def _shown(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return " ".join(value.split())  # so that a row is a line
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, int | float) and _is_percentage(cell.number_format):
        return f"{100 * value:.15g}%"
    return value


@lru_cache
def _is_percentage(number_format: str) -> bool:
    """A cell that shows 30 % holds 0.3, unless the sign is quoted or escaped, and so mere text."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)
