"""The values that a campaign gives to one parameter: a list, or a range."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from scenarios import units
from scenarios.document import Node
from scenarios.scenario import written

MAX_CELLS = 20_000
_UNITS = ("rad/s", "m/s", "", "s", "Hz", "V", "A", "W", "N", "N*m", "N*m*s", "N*m*s^2", "degC")


@dataclass(frozen=True)
class Sweep:
    name: str
    unit: str | None  # as it is shown: "" for plain numbers, and None for words
    size: float  # the SI value of one of that unit
    values: tuple[str, ...] = ()
    ends: tuple[float, float] | None = None  # of a range to draw from, in that unit

    @property
    def heading(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name

    def number(self, text: str) -> float:
        """One of its values, in the unit that is shown."""
        si = next((si for si in _UNITS if units.shown_unit(si)[0] == self.unit), None)
        return float(f"{_parse(text, si) / self.size:.12g}")

    def draw(self, generator: random.Random) -> str:
        share = generator.random()  # The one method that Python keeps the same in every version.
        return self.between(share) if self.ends else self.values[int(share * len(self.values))]

    def between(self, share: float) -> str:
        assert self.ends
        low, high = self.ends
        # To a ten-thousandth of the range, so that the values stay readable.
        digits = 4 - math.floor(math.log10(abs(high - low)))
        digits -= self.unit == "rpm" and digits == 3  # "5.123 rpm" would read as ambiguous.
        value = round(low + share * (high - low), digits)
        return f"{min(max(value, min(self.ends)), max(self.ends)):.12g} {self.unit}".strip()


def read_sweep(node: Node, drawn: bool) -> Sweep:
    if not node.is_mapping:
        values = tuple(map(read_value, node.items()))
        return Sweep(node.key, *_common_unit(values), values)
    fields = node.fields(["from", "to"] if drawn else ["from", "to", "points"])
    texts = fields["from"].text(), fields["to"].text()
    sweep = Sweep(node.key, *_common_unit(texts))
    if sweep.unit is None:
        node.fail(f"'{texts[0]}' and '{texts[1]}' must be plain numbers with units of one kind")
    low, high = map(sweep.number, texts)
    if not 0 < abs(high - low) < math.inf:
        node.fail("this is no range. Write two different ends, or a list of one value")
    sweep = Sweep(node.key, sweep.unit, sweep.size, ends=(low, high))
    if drawn:
        return sweep
    points = read_count(fields["points"], low=2)
    values = tuple(sweep.between(point / (points - 1)) for point in range(points))
    return Sweep(node.key, sweep.unit, sweep.size, values)


def read_value(node: Node) -> str:
    """As `--set` would take it."""
    return written(node) if isinstance(node.value, list) else node.text()


def read_count(node: Node, low: int = 1) -> int:
    if (count := node.integer(low)) > MAX_CELLS:
        node.fail(f"a campaign may have {MAX_CELLS} cells. Write fewer")
    return count


def _common_unit(texts: Sequence[str]) -> tuple[str | None, float]:
    # The likeliest comes first, since a wrong guess loads Pint.
    likely = sorted(_UNITS, key=lambda si: not texts[-1].endswith(f" {units.shown_unit(si)[0]}"))
    for si in (None, *likely):
        with suppress(ValueError):
            for text in texts:
                _parse(text, si)
            return ("", 1.0) if si is None else units.shown_unit(si)
    return None, 1.0


def _parse(text: str, si: str | None) -> float:
    return units.number(text) if si is None else units.parse(text, si)
