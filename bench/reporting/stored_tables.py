"""What a recording holds beside its streams."""

from bench.analysis.judge import Judgement
from bench.analysis.verdict_times import Array
from bench.recording.hdf5 import reading
from bench.recording.records import Kind
from bench.viewing.stored import StoredView
from scenarios.errors import Where


def operating_points(view: StoredView) -> tuple[dict[str, Array], dict[str, str]]:
    """The table's columns, and the unit of each."""
    with reading(Where(str(view.path))):
        group = dict(view.file.get("operating_points", {}).items())
        columns = {k: (d.asstr() if d.dtype.kind == "O" else d)[:] for k, d in group.items()}
        return columns, {key: str(data.attrs["units"]) for key, data in group.items()}


def judgements(view: StoredView) -> list[Judgement]:
    """As they were judged when the recording was made."""
    texts = [event.text for event in view.events if event.kind == Kind.JUDGEMENT]
    return [
        Judgement.from_text(text, expected.text)
        for text, expected in zip(texts, view.context.expectations, strict=False)
    ]
