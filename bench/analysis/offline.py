"""Diagnose a recording or a log. The input is never changed."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bench.analysis.guests.contract import Declared
from bench.analysis.guests.guest import hosted
from bench.analysis.pipeline import Pipeline
from bench.analysis.result import Result
from bench.analysis.sources import open_source
from bench.recording.folder import RunFolder
from bench.recording.model import Model, load_model
from bench.recording.records import Record
from bench.setup.benchfile import Bench
from scenarios.errors import InputError, Where


def analyze_file(
    path: Path,
    bench: Bench | None = None,
    model: Model | None = None,
    method: str = "default",
    columns: Mapping[str, str] | None = None,
    out: Path | None = None,
    watch: Callable[[list[Record]], object] = lambda _: None,
    progress: Callable[[float | None], object] = lambda _: None,
    diagnosers: Sequence[Declared] = (),
) -> Result:
    """The model is the one given, or else the bench's, or else the recording's own.

    `progress` gets the share that is done. If it raises, no file is left.
    """
    if model is None and bench and bench.model:
        model = load_model(bench.model)
    with ExitStack() as stack:
        source = stack.enter_context(
            open_source(path, bench, model, columns, out is not None, progress)
        )
        context, header = replace(source.context, method=method), source.header
        if model is None and header.model:
            model = load_model(header.model)
        if model:
            model.check_fits(context.thruster, context.load_type)
        header = replace(
            header,
            attributes={**header.attributes, "analysed_from": path.name},
            texts={**header.texts, "analysis": context.to_json()},
            model=model.to_bytes() if model else b"",
        )
        guests = stack.enter_context(hosted(diagnosers, context.thruster))
        folder = RunFolder.reserve(out, f"{path.stem}_analysed") if out else None
        pipeline = None
        try:
            pipeline = Pipeline(header, folder.draft if folder else None, guests)
            for record in source.records:
                watch(pipeline.take(record))
            result = pipeline.finish(str(path), source.file)
            return replace(result, file=folder.publish() if folder else None)
        except OSError as error:
            raise InputError(f"cannot write here: {error.strerror}", Where(str(out))) from None
        finally:
            if pipeline:
                pipeline.discard()
            if folder:
                folder.remove()
