"""A recording or a log, opened as records with the bench, model and method that were asked for."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.analysis import methods
from bench.analysis.context import Context
from bench.analysis.shaft_texts import shaft_lines
from bench.recording.hdf5 import is_hdf5, opened, reading
from bench.recording.model import Model
from bench.recording.reader import measured_records
from bench.recording.records import Event, Header, Kind, Record, Samples
from bench.recording.writer import CHUNK
from bench.setup.benchfile import Bench
from bench.setup.thruster import Thruster
from bench.version import VERSION
from scenarios.errors import InputError, Where


class LackingConstants(InputError):
    """A log cannot be diagnosed without a bench file."""

    def __init__(self, names: list[str], where: Where, fit: Mapping[str, Any] | None) -> None:
        self.need = f"the load diagnosis needs the thruster's {', '.join(names)}"
        advice = "Pass --bench with a file that has them under 'thruster'"
        # What needs no constants is still given, and may supply those that are missing.
        fitted = (
            "".join(f"\n  {label:12} {text}" for label, text in shaft_lines(fit)) if fit else ""
        )
        super().__init__(f"{self.need}. {advice}{fitted}", where)
        self._arguments = names, where, fit

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments  # It comes back from a worker process.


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
            context = Context(bench.thruster if bench else model.thruster if model else Thruster())
            if copying:
                progress(None)
            header, records = _open_log(path, columns or {}, context)
            if copying:  # Without a file to look things up in, scoring needs each stream whole.
                records = _in_pieces(records, progress)
        header = replace(header, attributes={**header.attributes, "software_version": VERSION})
        if bench:
            context = replace(
                context,
                thruster=bench.thruster,
                load_type=bench.load_type or context.load_type,
                thrusters=bench.vehicle.thrusters if bench.vehicle else context.thrusters,
            )
            header = replace(header, texts={**header.texts, "analysis_bench": bench.text})
        # A diagnoser's failure was of the analysis before.
        records = (r for r in records if not (isinstance(r, Event) and r.kind == Kind.FAILURE))
        yield Source(header, context, records, file)


def _open_log(
    path: Path, columns: Mapping[str, str], context: Context
) -> tuple[Header, Iterator[Record]]:
    # pandas is slow to load
    from bench.analysis.shaft_fit import fit_shaft
    from bench.recording.logs import read_log

    log = read_log(path, columns, context.thruster.pole_pairs)
    lacking = ["pole_pairs"] if log.needs_pole_pairs else []
    fit = None if lacking else fit_shaft(log.time, log.values, log.dead_sensor)
    if log.time is not None and methods.has_inputs("load", log.values):
        lacking += methods.lacking_constants(context, log.values)
    if lacking:
        raise LackingConstants(lacking, Where(str(path)), fit)
    texts = {"shaft_fit": json.dumps(fit, indent=1)} if fit else {}
    return Header({"name": path.stem, "simulated": log.simulated}, texts), log.records()


def _in_pieces(
    records: Iterator[Record], progress: Callable[[float | None], object]
) -> Iterator[Record]:
    """A log comes in one block for each stream, which would show no progress."""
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
