"""One self-contained HTML file about a run, or about several runs side by side."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bench.analysis.scores import Score, pool_runs
from bench.reporting.page import render
from bench.reporting.plots import plot_capture, plot_runs, run_colour
from bench.reporting.run_summary import RunSummary
from bench.reporting.target import Progress, check_target, spare_source
from bench.viewing.stored import StoredView
from bench.whole_file import whole_file
from scenarios.errors import InputError

_COLUMNS = 900  # of a plot
_READING = 0.6  # its share of the work


def write_report(
    recordings: Sequence[Path], out: Path, progress: Progress = lambda *_: None
) -> None:
    """Raises InputError."""
    if not recordings:
        raise InputError("give at least one recording")
    check_target(out, (".html", ".htm"))
    # A run that is named twice would count twice in the pooled scores.
    paths = list({path.resolve(): path for path in recordings}.values())
    runs = []
    for done, path in enumerate(paths):
        tell = partial(progress, f"reading {path.name}", _READING * done / len(paths))
        tell()
        with StoredView(path) as view:
            spare_source(out, view.attributes.get("analysed_from"))
            runs.append(RunSummary(view, max(_COLUMNS // len(paths), 300), tell))
    plots, titles = {}, list(runs[0].figures)
    for done, title in enumerate(titles):
        progress("drawing the plots", _READING + 0.3 * done / len(titles))
        if plot := plot_runs(runs, title):
            plots[title] = plot
    captures = []
    for run in runs:
        progress("drawing the scope captures", 0.9)
        captures.append([(name, at, plot_capture(panels)) for name, at, panels in run.captures])
    page = render(
        "report.html",
        runs=runs,
        colours=[run_colour(index) for index in range(len(runs))],
        plots=plots,
        captures=captures,
        pooled=_pooled(runs),
    )
    with whole_file(out) as file:
        file.write(page)
        progress(f"saving {out.name}", 1.0)


def _pooled(runs: Sequence[RunSummary]) -> list[tuple[bool, dict[str, Score]]]:
    """Simulated runs are never pooled with measured ones."""
    kinds = sorted({run.simulated for run in runs})
    return [(kind, pool_runs([r.scores for r in runs if r.simulated == kind])) for kind in kinds]
