"""A recording or a log, opened as records with the bench, model and method that were asked for."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.analysis import methods
from bench.analysis.context import Context
from bench.recording.hdf5 import is_hdf5, opened, reading
from bench.recording.model import Model
from bench.recording.reader import measured_records
from bench.recording.records import Event, Header, Kind, Record, Samples, Stream
from bench.recording.writer import CHUNK
from bench.setup.benchfile import Bench
from bench.setup.thruster import Thruster
from bench.version import VERSION
from scenarios.errors import InputError, Where


class LackingConstants(InputError):
    """A log cannot be diagnosed without a bench file."""

    def __init__(self, names: list[str], where: Where) -> None:
        self.need = f"the load diagnosis needs the thruster's {', '.join(names)}"
        advice = "Pass --bench with a file that has them under 'thruster'"
        super().__init__(f"{self.need}. {advice}", where)


@dataclass(frozen=True)
class Source:
    header: Header
    context: Context
    records: Iterator[Record]  # after the header
    file: Any  # the open recording, or None for a log


@contextmanager
def open_source(
    path: Path,
    bench: Bench | None,
    model: Model | None = None,
    columns: Mapping[str, str] | None = None,
    copying: bool = False,
    progress: Callable[[float | None], object] = lambda _: None,
) -> Iterator[Source]:
    """With `copying`, the records go into a new recording, and so include the scope's."""
    where = Where(str(path))
    if not path.is_file():
        raise InputError("is a folder, not a file" if path.is_dir() else "no such file", where)
    with ExitStack() as stack:
        file = None
        if is_hdf5(path):
            file = stack.enter_context(opened(path, "recording"))
            records = measured_records(file, path, copying, progress)
            header = next(records)
            assert isinstance(header, Header)
            with reading(where):
                context = Context.from_json(header.texts["analysis"])
        else:
            from bench.recording.logs import log_records  # pandas is slow to load

            records = log_records(path, columns or {})
            if copying:  # Without a file to look things up in, scoring needs each stream whole.
                records = _in_pieces(records, progress)
            header = Header({"name": path.stem, "simulated": False}, {})
            context = Context(model.thruster if model else Thruster())
        header = replace(header, attributes={**header.attributes, "software_version": VERSION})
        if bench:
            context = replace(
                context,
                thruster=bench.thruster,
                load_type=bench.load_type or context.load_type,
                thrusters=bench.vehicle.thrusters if bench.vehicle else context.thrusters,
            )
            header = replace(header, texts={**header.texts, "analysis_bench": bench.text})
        yield Source(header, context, _checked(records, context, where, file is None), file)


def _in_pieces(
    records: Iterator[Record], progress: Callable[[float | None], object]
) -> Iterator[Record]:
    """A log comes in one block for each stream, which would show no progress."""
    progress(None)
    whole = list(records)
    done, total = 0, sum(len(r.block["time"]) for r in whole if isinstance(r, Samples))
    for record in whole:
        if not isinstance(record, Samples):
            yield record
            continue
        for start in range(0, len(record.block["time"]), CHUNK):
            progress(done / total)
            block = {name: values[start : start + CHUNK] for name, values in record.block.items()}
            done += len(block["time"])
            yield Samples(record.stream, block)


def _checked(
    records: Iterator[Record], context: Context, where: Where, is_log: bool
) -> Iterator[Record]:
    for record in records:
        if isinstance(record, Event) and record.kind == Kind.FAILURE:
            continue  # It was of the analysis before.
        drive = isinstance(record, Stream) and record.name == "drive" and record.channels
        if is_log and drive and methods.has_inputs("load", drive):
            lacking = methods.lacking_constants(context, drive)
            if lacking:
                raise LackingConstants(lacking, where)
        yield record
