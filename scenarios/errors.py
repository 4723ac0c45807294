"""Bad input, and where in which file it is."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple


class Where(NamedTuple):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class InputError(Exception):
    """Something the user can mend. The message says where, and what to write instead."""

    def __init__(self, message: str, where: Where | None = None) -> None:
        super().__init__(f"{where}: {message}" if where else message)
        self.message, self.where = message, where


def suggest(word: str, choices: Iterable[str]) -> str:
    """Advice for a word that is none of the choices."""
    names = list(choices)
    close = get_close_matches(word[:80], names, n=1)
    guess = f"Did you mean '{close[0]}'? " if close else ""
    return f"{guess}Write one of: {', '.join(names)}"
