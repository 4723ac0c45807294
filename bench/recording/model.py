"""A model file: the fitted arrays of each diagnoser, and what they were fitted on."""

import io
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from bench.recording.hdf5 import FORMAT_VERSION, LIBVER, opened, reading
from bench.setup.thruster import Thruster
from bench.version import VERSION
from diagnosis.protocol import Arrays
from scenarios.errors import InputError, Where

MAX_BYTES = 200_000_000
_IDENTITY = ("pole_pairs", "torque_constant", "inertia", "rated_speed", "rated_torque")
_FRICTION = ("viscous_friction", "static_friction")


@dataclass(frozen=True)
class Model:
    thruster: Thruster
    load_type: str | None
    speed_range: tuple[float, float]
    simulated: bool
    parts: Mapping[str, Mapping[str, Arrays]]  # by diagnosis, then by method
    file: str = "model"
    stored: bytes = field(default=b"", repr=False)  # the file that it was read from

    def check_fits(self, thruster: Thruster, load_type: str | None) -> None:
        """The load diagnosis holds only for the constants and the load that it was fitted with."""
        if "load" not in self.parts:
            return
        advice = "Calibrate on this bench"
        if self.load_type and load_type and self.load_type != load_type:
            raise InputError(
                f"was made with the load type '{self.load_type}', not '{load_type}'. {advice}",
                Where(self.file),
            )
        pairs = [
            (n, getattr(self.thruster, n), getattr(thruster, n)) for n in _IDENTITY + _FRICTION
        ]
        if self.thruster.propeller and thruster.propeller:
            pairs.append(("propeller k", self.thruster.propeller.k, thruster.propeller.k))
            pairs.append(("propeller B", self.thruster.propeller.B, thruster.propeller.B))
        for name, own, other in pairs:
            if own is not None and other is not None and not math.isclose(own, other, rel_tol=0.01):
                raise InputError(
                    f"was made on another thruster, whose {name} is {own:.4g} and not {other:.4g} "
                    f"in SI units. {advice}",
                    Where(self.file),
                )

    def save(self, path: Path) -> None:
        """An earlier model of that name is replaced only by a complete file."""
        draft = path.with_name(f"{path.name}.draft")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(self.to_bytes())
            draft.replace(path)
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", Where(str(path))) from None

    def to_bytes(self) -> bytes:
        if self.stored:
            return self.stored
        buffer = io.BytesIO()
        with h5py.File(buffer, "w", libver=LIBVER) as file:
            file.attrs.update(
                thrusterbench="model",
                format_version=FORMAT_VERSION,
                software_version=VERSION,
                thruster=json.dumps(asdict(self.thruster)),
                load_type=self.load_type or "",
                speed_range=self.speed_range,
                simulated=self.simulated,
            )
            for diagnosis, methods in self.parts.items():
                for method, arrays in methods.items():
                    for name, values in arrays.items():
                        file[f"{diagnosis}/{method}/{name}"] = values
        return buffer.getvalue()


def load_model(source: Path | bytes) -> Model:
    if isinstance(source, bytes):
        return _parse(source)
    where = Where(str(source))
    try:
        if source.stat().st_size > MAX_BYTES:
            raise InputError(f"is no model: it is larger than {MAX_BYTES / 1e6:g} MB", where)
        return replace(_parse(source.read_bytes()), file=str(source))
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        raise InputError("no such file" if missing else str(error.strerror), where) from None
    except InputError as error:
        raise InputError(error.message, where) from None


@lru_cache(maxsize=2)  # A run reads its model to plan and again to diagnose.
def _parse(stored: bytes) -> Model:
    name = "the recording's model"
    with opened(stored, "model", name) as file, reading(Where(name)):
        low, high = file.attrs["speed_range"].tolist()
        return Model(
            Thruster.from_dict(json.loads(file.attrs["thruster"])),
            file.attrs["load_type"] or None,
            (low, high),
            bool(file.attrs["simulated"]),
            {
                diagnosis: {
                    method: {key: np.asarray(data[()]) for key, data in arrays.items()}
                    for method, arrays in methods.items()
                }
                for diagnosis, methods in file.items()
            },
            name,
            stored,
        )
