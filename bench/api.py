"""The commands as functions. A bench or a scenario is a path, or the name of a shipped one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bench.analysis.follower import recover
from bench.analysis.guests.contract import Declared
from bench.analysis.guests.guest import find_diagnosers
from bench.analysis.inputs import expand
from bench.analysis.methods import METHODS
from bench.analysis.offline import analyze_file
from bench.analysis.result import Result
from bench.interrupts import stop_on_signals
from bench.planning.plan import Plan, make_plan
from bench.recording.model import Model, load_model
from bench.reporting.target import Progress
from bench.running import Run
from bench.setup.benchfile import DEFAULT_PRESET, load_bench
from scenarios.errors import InputError, suggest
from scenarios.scenario import Scenario, load_scenario, parse_scenario

if TYPE_CHECKING:
    from bench.analysis.calibration import Calibration
    from bench.viewing.frames import Recording

Source = str | Path
Diagnosers = Sequence[str | type | Declared]


def check(
    scenario: Source | Scenario,
    bench: Source = DEFAULT_PRESET,
    *,
    model: Source | None = None,
    method: str = "default",
    parameters: Mapping[str, str] | None = None,
    diagnosers: Diagnosers = (),
) -> Plan:
    """Touches no hardware. Raises InputError where `run` would refuse."""
    texts = {name: str(value) for name, value in (parameters or {}).items()}
    if not isinstance(scenario, Scenario):
        scenario = load_scenario(scenario, texts)
    elif texts:
        folder, texts = Path(scenario.file).parent, {**scenario.parameters, **texts}
        scenario = parse_scenario(scenario.text, scenario.file, folder, texts)
    return make_plan(scenario, load_bench(bench), _model(model), _method(method), diagnosers)


def run(
    scenario: Source | Scenario,
    bench: Source = DEFAULT_PRESET,
    *,
    model: Source | None = None,
    method: str = "default",
    parameters: Mapping[str, str] | None = None,
    diagnosers: Diagnosers = (),
    out: Source = "recordings",
    seed: int = 0,
    realtime: bool = False,
    yes: bool = False,
    ask: Callable[[str], bool] | None = None,
) -> Result:
    """Run and record. A real bench needs `yes`, and a scenario with prompts needs `ask`.

    Ctrl-C stops the bench, completes the recording and only then raises KeyboardInterrupt.
    """
    plan = check(
        scenario, bench, model=model, method=method, parameters=parameters, diagnosers=diagnosers
    )
    plan.bench.require_yes(yes)
    for _ in recover(Path(out)):
        pass
    active = Run(plan, Path(out), seed, realtime, ask=ask, attended=True)
    with stop_on_signals(active.stop) as received:
        result = active.execute()
    if received:
        raise KeyboardInterrupt
    return result


def open_recording(file: Source) -> "Recording":
    from bench.viewing.frames import Recording  # pandas is slow to load

    return Recording(Path(file))


def analyze(
    file: Source,
    bench: Source | None = None,
    *,
    model: Source | None = None,
    method: str = "default",
    columns: Mapping[str, str] | None = None,
    diagnosers: Diagnosers = (),
    out: Source | None = None,
) -> Result:
    """Diagnose a recording or a log. With `out`, the result is also a new recording there."""
    setup = load_bench(bench) if bench else None
    folder = Path(out) if out else None
    return analyze_file(
        Path(file),
        setup,
        _model(model),
        _method(method),
        columns,
        folder,
        diagnosers=find_diagnosers(diagnosers),
    )


def calibrate(
    files: Source | Sequence[Source],
    bench: Source | None = None,
    *,
    out: Source,
    columns: Mapping[str, str] | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> "Calibration":
    """Fit whichever diagnosers the files support, and write the model file `out`."""
    from bench.analysis.calibration import calibrate_files  # numba is slow to load

    target = Path(out)
    try:
        before = load_model(target).parts if target.exists() else {}
    except InputError:
        raise InputError(f"{out}: exists and is not a model. Choose another name") from None
    calibration = calibrate_files(
        _files(files), load_bench(bench) if bench else None, columns, progress
    )
    if lost := set(before) - set(calibration.model.parts):
        raise InputError(
            f"{out}: holds a {min(lost).replace('_', '-')} diagnosis, which these files do not "
            "give. Name the files that it was fitted to as well, or choose another name"
        )
    calibration.model.save(target)
    return calibration


def report(
    recordings: Source | Sequence[Source], *, out: Source, progress: Progress = lambda *_: None
) -> Path:
    """Write the HTML report of a run, or a comparison of several. Returns its path."""
    from bench.reporting.report import write_report  # matplotlib is slow to load

    write_report(_files(recordings), Path(out), progress)
    return Path(out)


def export(recording: Source, *, out: Source, progress: Progress = lambda *_: None) -> Path:
    """Write a recording as `.csv` or `.mat`. Returns that path."""
    from bench.reporting.export import export_recording  # pandas is slow to load

    export_recording(Path(recording), Path(out), progress)
    return Path(out)


def _files(sources: Source | Sequence[Source]) -> list[Path]:
    found = []
    for each in expand([sources] if isinstance(sources, str | Path) else sources):
        if isinstance(each, InputError):
            raise each
        found.append(each)
    return found


def _model(path: Source | None) -> Model | None:
    return load_model(Path(path)) if path else None


def _method(method: str) -> str:
    if method not in METHODS:
        raise InputError(f"there is no method '{method}'. {suggest(method, METHODS)}")
    return method
