"""A model file: the fitted arrays of each diagnoser, and what they were fitted on."""

import hashlib
import io
import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bench.recording.hdf5 import FORMAT_VERSION, LIBVER, opened, reading
from bench.recording.model_parts import check_part
from bench.recording.storage import attribute
from bench.setup.settings import check_value
from bench.setup.thruster import Thruster
from bench.version import VERSION
from bench.whole_file import whole_file
from diagnosis.protocol import Arrays
from scenarios.errors import InputError, Where

MAX_BYTES = 200_000_000
_ATTRIBUTES = {"thruster": str, "load_type": str, "speed_range": list[float], "simulated": bool}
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
        with whole_file(path) as file:
            file.write(self.to_bytes())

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
            file.attrs["checksum"] = _checksum(*_contents(file))
        return buffer.getvalue()


def load_model(source: Path | bytes) -> Model:
    if isinstance(source, bytes):
        return _parse(source)
    where = Where(str(source))
    if not os.path.isfile(source):  # noqa: PTH113 (also for a name that no file can have)
        raise InputError("no such file", where)
    try:
        if source.stat().st_size > MAX_BYTES:
            raise InputError(f"is no model: it is larger than {MAX_BYTES / 1e6:g} MB", where)
        return replace(_parse(source.read_bytes()), file=str(source))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", where) from None
    except InputError as error:
        raise InputError(error.message, where) from None


@lru_cache(maxsize=2)  # A run reads its model to plan and again to diagnose.
def _parse(stored: bytes) -> Model:
    name = "the recording's model"
    with opened(stored, "model", name) as file, reading(Where(name)):
        known, parts = _contents(file)
        for key, kind in _ATTRIBUTES.items():
            check_value(known[key], kind, f"the attribute '{key}'")
        for diagnosis, methods in parts.items():
            for method, arrays in methods.items():
                check_part(diagnosis, method, arrays)
        if attribute(file.id, "checksum") not in (None, _checksum(known, parts)):
            raise ValueError("its contents do not match its checksum")
        if not parts or not all(parts.values()):
            raise ValueError("it holds no fitted diagnoser")
        thruster = Thruster.from_dict(json.loads(known["thruster"]))
        check_value(thruster, Thruster, "its thruster")
        low, high = known["speed_range"]
        load_type = known["load_type"] or None
        return Model(thruster, load_type, (low, high), known["simulated"], parts, name, stored)


def _contents(file: Any) -> tuple[dict[str, Any], dict[str, dict[str, Arrays]]]:
    parts: dict[str, dict[str, Arrays]] = {}
    size = 0
    for diagnosis, methods in _members(file, h5py.Group).items():
        parts[diagnosis] = {}
        for method, group in _members(methods, h5py.Group).items():
            arrays = _members(group, h5py.Dataset)
            size += sum(data.nbytes for data in arrays.values())
            if size > MAX_BYTES:
                raise ValueError(f"it unpacks past the limit of {MAX_BYTES / 1e6:g} MB")
            parts[diagnosis][method] = {key: np.asarray(data[()]) for key, data in arrays.items()}
    return {key: attribute(file.id, key) for key in _ATTRIBUTES}, parts


def _members(group: Any, kind: type) -> dict[str, Any]:
    members = dict(group.items())
    for member in members.values():
        if not isinstance(member, kind):
            raise ValueError(f"'{member.name}' is not a {kind.__name__.lower()}")
    return members


def _checksum(known: Mapping[str, Any], parts: Mapping[str, Mapping[str, Arrays]]) -> str:
    """HDF5 has none for single numbers or texts, and a wrong number gives wrong verdicts."""
    digest = hashlib.sha256(json.dumps(known, sort_keys=True).encode())
    for diagnosis in sorted(parts):
        for method, arrays in sorted(parts[diagnosis].items()):
            for key, values in sorted(arrays.items()):
                digest.update(f"{diagnosis}/{method}/{key}{values.shape}".encode())
                digest.update(values.tobytes())
    return digest.hexdigest()
