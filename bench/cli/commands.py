"""The commands and their options."""

from datetime import datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bench.version import VERSION

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


class Method(StrEnum):
    default = "default"
    paper = "paper"


class Subject(StrEnum):
    load = "load"
    thrust_loss = "thrust-loss"


USUAL_RUNS = {Subject.load: 10, Subject.thrust_loss: 6}


_BENCH = typer.Option("--bench", metavar="B", help="A bench file, or a simulated preset.")
BenchOption = Annotated[str, _BENCH]
OfflineBench = Annotated[str | None, _BENCH]
ModelOption = Annotated[Path | None, typer.Option("--model", help="A model from `calibrate`.")]
MethodOption = Annotated[Method, typer.Option("--method", help="`paper` diagnoses as published.")]
OutOption = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where recordings go.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, help="Seeds all simulated noise.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Energise a real bench unasked.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object per input.")]
JunitOption = Annotated[
    Path | None, typer.Option("--junit", metavar="FILE.xml", help="Also write JUnit XML, for CI.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Replace one of the scenario's parameters."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=HEADER", help="Name the log's column for a role."),
]
DiagnoserOption = Annotated[
    list[str] | None,
    typer.Option("--diagnoser", metavar="MODULE:CLASS", help="Also run and score your own."),
]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="Recordings, logs, folders or patterns.")
]
RECORDINGS = Path("recordings")


@app.callback(invoke_without_command=True)
def thrusterbench(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A test bench for underwater thrusters. Without a command, opens the window."""
    if version:
        print(VERSION)
        raise typer.Exit
    if context.invoked_subcommand is None:
        gui()


@app.command()
def gui(
    recording: Annotated[Path | None, typer.Argument(help="One to show.")] = None,
    diagnosers: DiagnoserOption = None,
) -> None:
    """Open the window. It never moves hardware unasked."""
    from bench.cli.window import open_window

    raise typer.Exit(open_window(recording, diagnosers=diagnosers or ()))


@app.command()
def demo(out: OutOption = RECORDINGS, seed: SeedOption = 0, json: JsonOption = False) -> None:
    """Run the demo on the simulated bench. Without a display, it runs here."""
    from bench.cli.window import has_display, open_window

    if has_display() and not json:
        raise typer.Exit(open_window(None, out, seed, demo=True))
    run(["demo"], out=out, seed=seed, json=json)


@app.command()
def run(
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO", help="Files, or names in the library.")
    ],
    bench: BenchOption = "reference",
    model: ModelOption = None,
    method: MethodOption = Method.default,
    out: OutOption = RECORDINGS,
    seed: SeedOption = 0,
    settings: SetOption = None,
    diagnosers: DiagnoserOption = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Run a simulated bench at real speed, over loopback.")
    ] = False,
    yes: YesOption = False,
    json: JsonOption = False,
    junit: JunitOption = None,
) -> None:
    """Run scenarios, diagnose them live and record them."""
    from bench.cli.runs import RunOptions, run_all

    options = RunOptions(
        bench,
        model,
        method.value,
        _pairs(settings),
        out,
        seed,
        realtime,
        yes,
        tuple(diagnosers or ()),
    )
    raise typer.Exit(run_all(scenarios, options, json, junit))


@app.command()
def campaign(
    file: Annotated[str, typer.Argument(help="A campaign file, or a name in the library.")],
    bench: BenchOption = "reference",
    model: ModelOption = None,
    method: MethodOption = Method.default,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where its folder goes.")] = RECORDINGS,
    settings: SetOption = None,
    diagnosers: DiagnoserOption = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Simulated runs at once. One for each core."),
    ] = None,
    yes: YesOption = False,
    json: JsonOption = False,
    junit: JunitOption = None,
) -> None:
    """Score the diagnoses over many parameters and seeds. Resumes where it was stopped."""
    from bench.campaigns.checking import check_campaign
    from bench.cli.campaigning import run_campaign

    check = partial(
        check_campaign, file, bench, model, method.value, _pairs(settings), diagnosers or ()
    )
    raise typer.Exit(run_campaign(file, check, out, jobs, yes, json, junit))


@app.command()
def check(
    scenario: Annotated[str, typer.Argument(help="A file, or a name in the library.")],
    bench: BenchOption = "reference",
    model: ModelOption = None,
    method: MethodOption = Method.default,
    settings: SetOption = None,
    json: JsonOption = False,
) -> None:
    """Show what a scenario would ask of the bench. Touches no hardware."""
    from bench.cli.preview import preview

    raise typer.Exit(preview(scenario, bench, model, method.value, _pairs(settings), json))


@app.command()
def analyze(
    files: Files,
    bench: OfflineBench = None,
    model: ModelOption = None,
    method: MethodOption = Method.default,
    columns: ColumnOption = None,
    diagnosers: DiagnoserOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each result as a new recording.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Diagnose recordings or logs. Expectations are judged again."""
    from bench.cli.offline import analyze_all

    raise typer.Exit(
        analyze_all(files, bench, model, method.value, _pairs(columns), diagnosers or [], out, json)
    )


@app.command()
def calibrate(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    bench: OfflineBench = None,
    columns: ColumnOption = None,
    json: JsonOption = False,
) -> None:
    """Fit whichever diagnosers the files support."""
    from bench.cli.offline import calibrate_all

    raise typer.Exit(calibrate_all(files, bench, _pairs(columns), out, json))


@app.command()
def report(
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING", help="Several are compared.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The report to write.")],
    json: JsonOption = False,
) -> None:
    """Write one self-contained HTML report of a run, or of several."""
    from bench.cli import reviewing

    raise typer.Exit(reviewing.report(recordings, out, json))


@app.command()
def export(
    recording: Annotated[Path, typer.Argument(help="The recording to export.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or a MATLAB .mat file.")],
    json: JsonOption = False,
) -> None:
    """Write a recording's samples as CSV, or for MATLAB."""
    from bench.cli import reviewing

    raise typer.Exit(reviewing.export(recording, out, json))


@app.command("list")
def list_folder(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where they are.")] = RECORDINGS,
    outcomes: Annotated[
        list[str] | None,
        typer.Option("--outcome", metavar="OUTCOME", help="Only this outcome. May be repeated."),
    ] = None,
    text: Annotated[
        str, typer.Option(metavar="WORDS", help="Only runs with these in name, notes or verdict.")
    ] = "",
    bench: Annotated[
        str, typer.Option(metavar="NAME", help="Only benches whose name holds this.")
    ] = "",
    since: Annotated[
        datetime | None,
        typer.Option(
            metavar="DATE",
            formats=["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"],
            help="Only runs from this local time on, as YYYY-MM-DD or 'YYYY-MM-DD HH:MM'.",
        ),
    ] = None,
    json: JsonOption = False,
) -> None:
    """List the recordings in a folder, newest first. Recovers interrupted runs."""
    from bench.cli import reviewing

    raise typer.Exit(reviewing.list_folder(folder, outcomes or [], text, bench, since, json))


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(metavar="BENCH.yaml", help="The bench file to write.")],
    bench: BenchOption = "reference",
    seed: SeedOption = 0,
    json: JsonOption = False,
) -> None:
    """Serve the emulators on 127.0.0.1. Writes a bench file that points at them."""
    from bench.cli.serving import serve_until_stopped

    raise typer.Exit(serve_until_stopped(bench, out, seed, json))


@app.command()
def doctor(
    bench: BenchOption = "reference",
    yes: YesOption = False,
    search: Annotated[
        bool, typer.Option("--search", help="List ports, and search the network for instruments.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Check each instrument without motion, and say what to fix."""
    from bench.cli import upkeep

    raise typer.Exit(upkeep.search(json) if search else upkeep.doctor(bench, yes, json))


@app.command()
def commission(
    bench: BenchOption = "reference",
    out: OutOption = RECORDINGS,
    seed: SeedOption = 0,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Measure the motor's constants at low speed. Offers them for the bench file."""
    from bench.cli import upkeep

    raise typer.Exit(upkeep.commission(bench, out, seed, yes, json))


@app.command()
def stop(bench: BenchOption, json: JsonOption = False) -> None:
    """End any run on the bench, and make every instrument safe."""
    from bench.cli import upkeep

    raise typer.Exit(upkeep.stop(bench, json))


@app.command()
def acknowledge(bench: BenchOption) -> None:
    """Unlock a bench after a trip or an unconfirmed stop. Asks at the terminal."""
    from bench.cli import upkeep

    raise typer.Exit(upkeep.acknowledge(bench))


@app.command()
def reproduce(
    subject: Annotated[Subject, typer.Argument(help="Which paper's diagnosis.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the plots go.")] = RECORDINGS,
    runs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Runs of each case: 10 for load, else 6."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first run's; the others count up.")] = 500,
    json: JsonOption = False,
) -> None:
    """Print a paper's figures beside ours, from simulation. Saves plots."""
    from bench.cli.reproducing import reproduce_subject

    seeds = range(seed, seed + (runs or USUAL_RUNS[subject]))
    raise typer.Exit(reproduce_subject(subject.value, seeds, out, json))


def _pairs(texts: list[str] | None) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise typer.BadParameter(f"'{text}' has no '='. Write it like \"cruise=2000 rpm\"")
    return {name.strip(): value for name, _, value in (t.partition("=") for t in texts or ())}
