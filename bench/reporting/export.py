"""A recording as a CSV log or a MATLAB file."""

from pathlib import Path

from bench.reporting.csv_log import write_csv
from bench.reporting.matlab import write_mat
from bench.reporting.target import Progress, check_target, spare_source
from bench.viewing.stored import StoredView
from bench.whole_file import whole_file

_WRITERS = {".csv": write_csv, ".mat": write_mat}


def export_recording(recording: Path, out: Path, progress: Progress = lambda *_: None) -> None:
    """The suffix of `out` sets the format. Raises InputError."""
    check_target(out, list(_WRITERS))
    with StoredView(recording) as view:
        spare_source(out, view.attributes.get("analysed_from"))
        with whole_file(out) as file:
            _WRITERS[out.suffix.lower()](view, file, progress)
            progress(f"saving {out.name}", 1.0)
