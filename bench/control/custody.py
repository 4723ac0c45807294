"""What outlasts a run on a real bench: who has it, whether it is locked, and how warm it is."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bench.control.heat import BrakeHeat
from bench.recording.records import Event, Kind
from bench.setup.benchfile import Bench
from bench.state import state_folder
from scenarios.errors import InputError, Where

_LOCKING = (Kind.TRIP, Kind.ERROR, Kind.INTERRUPT, Kind.UNSAFE)
_UNFINISHED = "its last run never ended in a confirmed stop"


class Custody:
    """Kept by each instrument's address, so that a copy of the bench file changes nothing."""

    # This program has heeded every request to stop up to here. One that comes between two runs
    # must still end a list, or a script's loop.
    heeded = time.time()

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._folder = state_folder()
        self._stop_pattern = self._path("drive", "*.stop").name

    def control_lock(self) -> BaseFileLock:
        """Held by the control process, which may still be stopping after its owner has died."""
        return FileLock(self._path("drive", "control"))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """One program at a time. Raises InputError if another has any of the instruments."""
        with ExitStack() as stack:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                for path in {self._path(name, "owner") for name in self._bench.instruments}:
                    stack.enter_context(FileLock(path, blocking=False))
                self.control_lock().acquire(blocking=False).lock.release()
            except Timeout:
                advice = "Wait for it, or end its run with 'thrusterbench stop'"
                raise self._refusal(f"another program is using this bench. {advice}") from None
            except OSError as error:
                raise self._refusal(f"its state cannot be kept: {error}") from None
            yield

    @property
    def lockout(self) -> str | None:
        """Why the bench is locked, if it is."""
        path = self._path("drive", "locked")
        return (path.read_text("utf-8") or _UNFINISHED) if path.exists() else None

    def acknowledge(self) -> None:
        with self.claimed():
            self._path("drive", "locked").unlink(missing_ok=True)

    def request_stop(self) -> None:
        """The time is in the file's name: Windows could not replace one that control is reading."""
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            earlier = set(self._stop_requests())
            (latest := self._path("drive", f"{time.time()}.stop")).touch()
            for path in earlier - {latest}:
                path.unlink()
        Custody.heeded = time.time()

    def stop_requested(self, since: float) -> bool:
        times = (float(path.stem.partition(".")[2]) for path in self._stop_requests())
        return any(since < when <= time.time() for when in times)

    def check_may_start(self) -> None:
        if self.stop_requested(Custody.heeded):
            Custody.heeded = time.time()
            raise self._refusal("'thrusterbench stop' was used, so this run is not started")
        if reason := self.lockout:
            raise self._refusal(
                f"the bench is locked: {reason}. Inspect it, and then run "
                f"'thrusterbench acknowledge --bench {self._bench.file}'"
            )

    def heat(self) -> float:
        if self._bench.load_type != "brake" or not self._path("load", "heat").exists():
            return 0.0
        heat, when = json.loads(self._path("load", "heat").read_text("utf-8"))
        return BrakeHeat.of(self._bench.load).after(heat, 0.0, max(time.time() - when, 0.0))

    def note_heat(self, heat: float) -> None:
        if self._bench.load_type == "brake":
            with suppress(OSError):
                _write(self._path("load", "heat"), json.dumps([heat, time.time()]))

    def begin(self) -> None:
        """Lock the bench until `end`, which never comes if this program is killed."""
        if not self._bench.simulated:
            _write(self._path("drive", "locked"), _UNFINISHED)

    def end(self, events: Sequence[Event]) -> None:
        trouble = next((event.text for event in events if event.kind in _LOCKING), None)
        with suppress(OSError):  # On a full disk, the lock of `begin` stands.
            if trouble is None:
                self._path("drive", "locked").unlink(missing_ok=True)
            elif not self._bench.simulated:
                _write(self._path("drive", "locked"), trouble)

    def _stop_requests(self) -> list[Path]:
        with suppress(OSError):
            return list(self._folder.glob(self._stop_pattern))
        return []

    def _path(self, name: str, suffix: str) -> Path:
        address = self._bench.instruments[name].address
        if address.startswith("/"):
            address = os.path.realpath(address)  # /dev/serial/by-id/... is a link to the port
        return (
            self._folder / f"{hashlib.sha256(address.lower().encode()).hexdigest()[:16]}.{suffix}"
        )

    def _refusal(self, message: str) -> InputError:
        return InputError(message, Where(self._bench.file))


def _write(path: Path, text: str) -> None:
    """By replacing it, which needs no right to a file that another account has left."""
    draft = path.with_suffix(".draft")
    with draft.open("w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
