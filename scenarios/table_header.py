"""Finds a table's header, units and separator among the first lines of its file."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from scenarios.cells import decimal_mark
from scenarios.document import match_word

HEADER_WITHIN = 1000  # lines
_NAME_AND_UNIT = re.compile(r"(.*?)\s*(?:\[([^[]*)\]|\(([^(]*)\))?", re.DOTALL)
NUMBER = "\\s*[+\u2212\u2013-]?[.,]?\\d(?:$|[^/]|/\\d)"  # how one begins; 1/min is a unit


class Layout(NamedTuple):
    line: int  # of the header
    above: int  # lines before the first row
    separator: str
    headers: list[str]
    units: list[str]  # the row of units, if there is one
    wanted: list[int]  # the columns that were asked for
    decimal: str | None  # the decimal mark, where the first rows show it


def find_layout(head: Sequence[str], wanted: Sequence[str]) -> Layout | None:
    """The header is the line that names most wanted columns, or else the one with most words."""
    mention = re.compile("|".join(re.escape(_letters(name)) for name in wanted))
    best: tuple[tuple[int, int], str, int, list[str], list[int]] | None = None
    for separator in ",;\t|":
        for line, cells in _rows(head, separator):
            words = sum(bool(cell) and not is_number(cell) for cell in cells)
            if len(cells) < 2 or not words:
                continue
            cells[0] = cells[0].lstrip("# ")
            named = [
                index
                for index, cell in enumerate(cells)
                if mention.search(_letters(cell))  # Matching is slow, so it comes second.
                and (match_word(cell, wanted) or match_word(name_and_unit(cell)[0], wanted))
            ]
            if best is None or (len(named), words) > best[0]:
                best = (len(named), words), separator, line, cells, named
    if best is None:
        return None
    _, separator, line, headers, named = best
    while not headers[-1] and len(headers) > 1:
        headers.pop()
    below = [(at, cells) for at, cells in _rows(head, separator) if at > line and any(cells)]
    above, units = line, list[str]()
    if below and not any(map(is_number, below[0][1])):
        above, units = below.pop(0)
    decimal = decimal_mark(cells[i] for _, cells in below for i in named if i < len(cells))
    decimal = decimal or decimal_mark(cell for _, cells in below[:100] for cell in cells)
    return Layout(line, above, separator, headers, units, named, decimal)


def is_number(cell: str) -> bool:
    return bool(re.match(NUMBER, cell))


def name_and_unit(header: str) -> tuple[str, str | None]:
    match = _NAME_AND_UNIT.fullmatch(header) if len(header) < 200 else None
    return (match[1], (match[2] or match[3] or "").strip() or None) if match else (header, None)


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.casefold())


def _rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each with the number of its last line, as a quoted cell can hold several."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):  # With the wrong separator, a quote may never close.
        for cells in reader:
            yield reader.line_num, [" ".join(cell.split()) for cell in cells]
