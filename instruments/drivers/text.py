"""Instruments that speak in lines of text."""

import re
from collections.abc import Callable
from typing import ClassVar, TypeVar

from instruments.drivers.base import Driver
from instruments.errors import BadReply, NoReply

T = TypeVar("T")


class TextDriver(Driver):
    terminator: ClassVar[str] = "\n"
    identity_query: ClassVar[str] = "*IDN?"
    identity_pattern: ClassVar[str]  # matches the answer to that, and no other reply

    def _command(self, line: str) -> None:
        self._send(self._frame(line))

    def _force(self, *lines: str) -> None:
        """Send even when out of step."""
        self._link.write(b"".join(map(self._frame, lines)))

    def _frame(self, line: str) -> bytes:
        return (line + self.terminator).encode()

    def _query(self, line: str, parse: Callable[[str], T]) -> T:
        self._command(line)
        self._in_step = False
        try:
            reply = self._next_line()
        except NoReply as error:
            raise NoReply(f"{line} got {error}") from None
        try:
            value = parse(reply)
        except ValueError:
            raise BadReply(f"{line} was answered with {reply!r}") from None
        self._in_step = True
        return value

    def _identify(self) -> str:
        """Get in step, by dropping every reply up to the identity."""
        self._in_step = False
        self._force(self.identity_query)
        line = ""
        try:
            while not re.search(self.identity_pattern, line, re.IGNORECASE):
                line = self._next_line().strip() or line
        except NoReply:
            if line:
                raise BadReply(f"{self.identity_query} was answered with {line!r}") from None
            raise
        self._in_step = True
        return line

    def _next_line(self) -> str:
        return self._link.read_line().decode("ascii", "replace")


def number(text: str) -> float:
    """Parse a reading. SCPI instruments write 9.9e37 for one that they could not take."""
    value = float(text)
    if not abs(value) < 9e37:
        raise ValueError(text)
    return value


def boolean(text: str) -> bool:
    return ("0", "OFF", "1", "ON").index(text.strip().upper()) >= 2
