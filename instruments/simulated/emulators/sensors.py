"""Sensors that give the plant's thrust, torque or temperature as a line of text."""

from instruments.simulated import model as m
from instruments.simulated.emulators.base import Emulator
from instruments.simulated.plant import AMBIENT, Plant
from instruments.simulated.spec import Sensing

_STREAM_RATE = 80.0  # lines per second
# By SI unit: the noise of one reading, and what an untared sensor reads at rest.
_ERRORS = {"N": (0.02, 0.7), "N*m": (1e-3, 0.01), "degC": (0.05, 0.0)}


class _SensorEmulator(Emulator):
    def __init__(self, plant: Plant, seed: int, sensing: Sensing) -> None:
        super().__init__(plant, seed, sensing)
        self._sensing = sensing
        noise, self._zero = _ERRORS.get(sensing.unit, (0.0, 0.0))
        self._error = self._noise(sensing.name, noise)
        self._overloaded = False

    def fail(self) -> None:
        self._overloaded = True

    def _line(self) -> bytes:
        x, sensing, settings = self._x, self._sensing, self._sensing.settings
        true = {
            "N": self._spec.thrust_constant * x[m.SPEED] * abs(x[m.SPEED]),
            "N*m": x[m.LOAD_TORQUE],
            "degC": AMBIENT + self._spec.temperature_rise * x[m.HEAT],
        }.get(sensing.unit, 0.0)
        raw = (true + self._zero + self._error() - sensing.offset) / sensing.gain
        number = "9.9E37" if self._overloaded else f"{raw:+.5E}"
        if settings.decimal == "comma":
            number = number.replace(".", ",")
        return ("0; " * ((settings.field or 1) - 1) + number + "\r\n").encode()


class QuerySensorEmulator(_SensorEmulator):
    def feed(self, data: bytes) -> tuple[bytes, bytes]:
        *lines, unfinished = data.replace(b"\r", b"\n").split(b"\n")
        query = self._sensing.settings.query.encode()
        return b"".join(self._line() for line in lines if line == query), unfinished


class StreamSensorEmulator(_SensorEmulator):
    _sent = 0

    def feed(self, data: bytes) -> tuple[bytes, bytes]:
        due = int(self._x[m.STEPS] * self._spec.step * _STREAM_RATE)
        count, self._sent = min(due - self._sent, 50), due  # a port's buffer holds only so many
        return b"".join(self._line() for _ in range(count)), b""
