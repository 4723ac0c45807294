"""What every driver has in common."""

import math
from collections.abc import Mapping
from typing import ClassVar

from instruments.errors import BadReply, Rejected
from instruments.links import Link, PortLink

RPM = math.pi / 30  # rad/s


class Driver:
    """Owns a link, and knows whether the next reply on it answers the next question.

    `_in_step` is cleared before a question and set once its answer has been understood. After any
    failure in between it stays clear, and only `make_safe` and `connect` reach the instrument.
    """

    role: ClassVar[str]
    link_class: ClassVar[type[PortLink]]
    channels: ClassVar[Mapping[str, str]] = {}

    def __init__(self, link: Link) -> None:
        self._link = link
        self._in_step = False

    def close(self) -> None:
        self._in_step = False
        self._link.close()

    def _reopen(self) -> None:
        self._in_step = False
        self._link.open()

    def _send(self, data: bytes) -> None:
        if not self._in_step:
            raise BadReply("the link is out of step or not connected; connect again")
        self._link.write(data)

    def _refuse(self, reason: str) -> Rejected:
        """Hang up on the wrong instrument, to which even `make_safe` may mean something else."""
        self.close()
        return Rejected(reason)


def magnitude(value: float) -> float:
    """Let only a finite set point of zero or more into a command."""
    if not 0 <= value < math.inf:
        raise Rejected(f"a set point must be finite and not negative, not {value}")
    return abs(value)  # -0.0 would be printed with its sign
