"""The load law T = k w|w| + B w, its faults, and what a brake can safely make of it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from bench.setup.thruster import Thruster
from scenarios.steps import Fault

# A lagging brake oscillates against a saturated drive. So the speed command is lowered until the
# law takes FIT of the rated torque, and until the shaft is there the brake is clipped at CEILING.
FIT = 0.86
CEILING = 0.9


class Law(NamedTuple):
    k: float
    b: float
    top_speed: float  # the highest speed command at which it fits the drive

    def torque(self, speed: float) -> float:
        """Its magnitude against the rotation."""
        speed = abs(speed)
        return (self.k * speed + self.b) * speed


class Laws:
    """The laws of one thruster on one bench."""

    def __init__(self, thruster: Thruster, braked: bool) -> None:
        self._thruster, self._braked = thruster, braked
        self.ceiling = CEILING * thruster.need("rated_torque")
        propeller = thruster.propeller
        self.healthy = self._law(*((propeller.k, propeller.B) if propeller else (math.nan,) * 2))

    def of(self, fault: Fault) -> Law:
        k, b, _ = self.healthy
        if fault.k is not None or fault.b is not None:
            return self._law(k if fault.k is None else fault.k, b if fault.b is None else fault.b)
        # The unit of damping that gives the load paper's Table 4 on its motor.
        unit = (k * self._thruster.need("rated_speed") + b) / 4.93
        named = {
            "normal": (k, b),
            "entanglement": (k, b + 4 * unit),
            "jamming": (k, b + 9 * unit),
            "breaking": (k / 2, b),
            "falling_off": (0.0, max(b, 0.0) / 2),
        }
        share, (named_k, named_b) = fault.severity, named[fault.name]
        return self._law((1 - share) * k + share * named_k, (1 - share) * b + share * named_b)

    def ramp(
        self, before: Law, after: Law, start: float, duration: float
    ) -> Callable[[float], Law]:
        def law(time: float) -> Law:
            if not duration or time >= start + duration:
                return after
            share = max(time - start, 0.0) / duration
            return self._law(
                before.k + share * (after.k - before.k), before.b + share * (after.b - before.b)
            )

        return law

    def thrust_share(self, law: Law) -> float:
        """The thrust under a law as a share of the healthy thrust at the same speed."""
        return law.k / self.healthy.k if self._thruster.propeller else 1.0

    def _law(self, k: float, b: float) -> Law:
        torque = FIT * self._thruster.need("rated_torque") - self._thruster.static_friction
        damping = b + self._thruster.viscous_friction
        root = damping + math.sqrt(damping**2 + 4 * k * max(torque, 0.0))
        return Law(k, b, 2 * torque / root if self._braked and root > 0 else math.inf)
