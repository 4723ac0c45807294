"""A bench file that may give only the limits of its motor, filled in with safe assumptions."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.setup.benchfile import Bench, find_bench, parse_bench, sections
from bench.setup.limits import SPEED_MARGIN, TORQUE_MARGIN
from bench.setup.thruster import Propeller, Thruster, read_thruster
from scenarios.document import match_word, parse_yaml

_NO_PROPELLER = Propeller(k=1e-15)


class UnknownMotor:
    def __init__(self, source: str | Path | tuple[str, str, Path]) -> None:
        """From a preset, a file, or what `find_bench` gives."""
        self._found = text, file, _ = source if isinstance(source, tuple) else find_bench(source)
        root = parse_yaml(text, file)
        fields = sections(root)
        if "drive" not in fields:
            root.fail("'drive' is missing")
        self.written = known = read_thruster(fields["thruster"])
        self._loaded = "load" in fields
        limits = fields["limits"].entries() if "limits" in fields else {}

        def limit(key: str, unit: str, otherwise: float | None, example: str) -> float:
            if written := match_word(key, limits):
                return limits[written].positive(unit)
            return otherwise or root.fail(f"the motor's limit is missing. Add 'limits: {example}'")

        rated_current = known.torque_constant and (known.rated_torque or 0) / known.torque_constant
        example = "{speed: 3000 rpm, iq: 20 A}"
        self.speed = limit("speed", "rad/s", SPEED_MARGIN * (known.rated_speed or 0), example)
        self.current = limit("iq", "A", TORQUE_MARGIN * (rated_current or 0), example)

    @property
    def unmeasurable(self) -> list[str]:
        """What a run needs, the file lacks, and only the user can give."""
        propeller = ["propeller"] if self._loaded else []
        return self.written.lacks("rated_speed", "rated_torque", *propeller)

    def bench(self, **assumed: Any) -> Bench:
        """With these constants, or else the file's, or else ones that keep the shaft slow."""
        known = replace(self.written, **assumed)
        torque_constant = known.torque_constant or 1.0
        thruster = Thruster(
            pole_pairs=known.pole_pairs or 1,
            torque_constant=torque_constant,
            rated_speed=self.speed / SPEED_MARGIN,
            rated_torque=torque_constant * self.current / TORQUE_MARGIN,
            propeller=_NO_PROPELLER if self._loaded else None,
        )
        return replace(parse_bench(*self._found, assume=thruster), model=None)
