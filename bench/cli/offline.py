"""`analyze` and `calibrate`."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from bench import api
from bench.analysis.guests.guest import find_diagnosers
from bench.analysis.inputs import expand
from bench.analysis.result import Result
from bench.cli.output import print_error, print_json, print_result, progress_bar, stdout
from scenarios.errors import InputError, Where

# Fewer bytes beside the largest file are done before workers could start.
# A file counts as 200 kB more.
_PARALLEL_FROM, _PER_FILE = 4_000_000, 200_000


def analyze_all(
    sources: list[Path],
    bench: str | None,
    model: Path | None,
    method: str,
    columns: dict[str, str],
    diagnosers: list[str],
    out: Path | None,
    as_json: bool,
) -> int:
    files, status = list(expand(sources)), 0
    try:
        found = find_diagnosers(diagnosers)
    except InputError as error:
        return max(print_error(source, error, as_json) for source in sources)
    analyze = partial(
        api.analyze, bench=bench, model=model, method=method, columns=columns, diagnosers=found
    )
    results = iter(_map(partial(_attempt, partial(analyze, out=out)), files))
    for done, file in enumerate(files):
        name = str(file if isinstance(file, Path) else file.where)
        with progress_bar() as bar:
            bar.add_task(name, total=len(files) if done else None, completed=done)
            result = next(results)
        if isinstance(result, InputError):
            status = max(status, print_error(name, result, as_json))
        else:
            print_result(result, as_json)
            status = max(status, bool(result.unmet))
    return int(status)


def _attempt(analyze: Callable[[Path], Result], file: Path | InputError) -> Result | InputError:
    try:
        return analyze(file) if isinstance(file, Path) else file
    except InputError as error:
        return error
    except Exception as error:  # Whatever is wrong with one file, the others are still due.
        return InputError(f"cannot be analysed: {error!r}", Where(str(file)))


def _map(
    work: Callable[[Path | InputError], Result | InputError], files: list[Path | InputError]
) -> Iterable[Result | InputError]:
    sizes = [f.stat().st_size + _PER_FILE for f in files if isinstance(f, Path) and f.is_file()]
    if sum(sizes) - max(sizes, default=0) < _PARALLEL_FROM:
        return map(work, files)
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(cpu_count(), len(sizes)), return_as="generator")
    results: Iterable[Result | InputError] = parallel(map(delayed(work), files))
    return results


def calibrate_all(
    files: list[Path], bench: str | None, columns: dict[str, str], out: Path, as_json: bool
) -> int:
    source = " ".join(map(str, files))
    try:
        with progress_bar() as bar:
            task = bar.add_task("", total=None)
            calibration = api.calibrate(
                files,
                bench,
                out=out,
                columns=columns,
                progress=lambda text: bar.update(task, description=text),
            )
    except InputError as error:
        return print_error(source, error, as_json)
    model = calibration.model
    fitted = {name: list(methods) for name, methods in model.parts.items()}
    if as_json:
        summary = {"source": source, "file": str(out), "simulated": model.simulated}
        print_json(summary | {"fitted": fitted, "skipped": dict(calibration.skipped)})
        return 0
    stdout.print(f"{out}{' (from simulated runs)' if model.simulated else ''}", style="bold green")
    for name, methods in fitted.items():
        stdout.print(f"  fitted   {name.replace('_', '-')} diagnosis: {', '.join(methods)}")
    for title, reason in calibration.skipped.items():
        stdout.print(f"  skipped  {title}: {reason}")
    return 0
