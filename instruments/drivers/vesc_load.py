"""A second VESC and its motor as the brake."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

from instruments.drivers import vesc_wire as wire
from instruments.drivers.base import magnitude
from instruments.drivers.vesc_controller import VescController, VescSettings
from instruments.links import Link
from instruments.roles import Reading


class VescLoad(VescController):
    role = "load"
    channels: ClassVar[Mapping[str, str]] = {
        "speed": "rad/s",
        "torque": "N*m",
        "bus_voltage": "V",
        "fet_temperature": "degC",
        "motor_temperature": "degC",
    }

    @dataclass(frozen=True, kw_only=True)
    class Settings(VescSettings):
        """`pole_pairs` and `torque_constant` are those of the braking motor."""

        torque_constant: Annotated[float, "N*m/A"]

        def __post_init__(self) -> None:
            super().__post_init__()
            if not 0 < self.torque_constant < math.inf:
                raise ValueError("torque_constant must be positive")

    def __init__(self, link: Link, settings: Settings) -> None:
        super().__init__(link, settings)
        self._torque_constant = settings.torque_constant

    def protect(self, speed: float, torque: float, power: float) -> None:
        self._arming.reset()  # its own limits are stored, and left alone

    def set_torque(self, torque: float) -> None:
        # Unlike a signed current, a brake current can never drive the shaft.
        self._set(wire.SET_CURRENT_BRAKE, 1000 * magnitude(torque) / self._torque_constant)
        if not self._arming.expected:
            self._arming.start()

    def read(self) -> Reading:
        reading = super().read()
        del reading["duty"]
        reading["torque"] = -reading.pop("iq") * self._torque_constant
        return reading
