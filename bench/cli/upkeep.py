"""`doctor`, `commission`, `stop` and `acknowledge`."""

from dataclasses import asdict, replace
from pathlib import Path

from bench.analysis.result import Result
from bench.cli.asking import confirm, unlock
from bench.cli.output import (
    EXIT_STATUS,
    print_error,
    print_json,
    print_result,
    print_unconfirmed,
    stderr,
    stdout,
)
from bench.cli.runs import RunOptions, run_plan
from bench.planning.plan import Plan
from bench.recording.records import Kind, Outcome
from bench.setup.benchfile import Bench
from bench.upkeep.commissioning import Commissioning, Stopped
from bench.upkeep.doctor import examine, find_instruments
from bench.upkeep.stopping import stop_bench
from bench.upkeep.unknown_motor import UnknownMotor
from scenarios.errors import InputError

_TROUBLE = 3


def doctor(source: str, yes: bool, as_json: bool) -> int:
    def may_power(bench: Bench) -> None:
        if not yes:
            confirm(bench, ["The supply is switched on to boot the drive. Nothing turns."])

    try:
        bench = UnknownMotor(source).bench()
        findings = examine(bench, may_power)
    except InputError as error:
        return print_error(source, error, as_json)
    if as_json:
        instruments = {name: asdict(finding) for name, finding in findings.items()}
        print_json({"source": source, "simulated": bench.simulated, "instruments": instruments})
    else:
        stdout.print(bench.name + (" (simulated)" if bench.simulated else ""), style="bold")
        for name, found in findings.items():
            stdout.print(f"  {name}: {found.identity or 'not reached'}")
            if found.round_trip is not None:
                rate = f", so up to {found.rate:.0f} Hz" if found.rate else ""
                stdout.print(f"    round trip {found.round_trip * 1e3:.2f} ms{rate}")
            for note in found.notes:
                stdout.print(f"    {note}")
            for problem in found.problems:
                stdout.print(f"    FIX: {problem}", style="red")
    return _TROUBLE if any(found.problems for found in findings.values()) else 0


def search(as_json: bool) -> int:
    found = find_instruments()
    if as_json:
        print_json({"addresses": found})
    for address, description in () if as_json else found.items():
        stdout.print(f"{address}  {description}")
    stderr.print(f"Found {len(found)}. A raw socket (TCPIP::HOST::PORT::SOCKET) cannot be found.")
    return 0


def commission(source: str, out: Path, seed: int, yes: bool, as_json: bool) -> int:
    options = RunOptions(source, None, "default", {}, out, seed, False, yes)

    def run(plan: Plan) -> Result:
        result, signalled = run_plan(plan, options)
        return replace(result, outcome=Outcome.ABORTED) if signalled else result

    try:
        work = Commissioning(UnknownMotor(source), run)
        if not work.bench.simulated and not yes:
            confirm(work.bench, [work.summary])
        found = work.measure()
    except InputError as error:
        return print_error(source, error, as_json)
    except Stopped as stopped:
        print_result(stopped.result, as_json)
        return EXIT_STATUS[stopped.result.outcome]
    if as_json:
        print_json({"source": source, "simulated": work.bench.simulated, **asdict(found)})
    else:
        simulated = " on the simulated bench" if work.bench.simulated else ""
        stdout.print(f"# Measured{simulated}. Put this into {work.bench.file}.\n{found.to_yaml()}")
    return 0


def stop(source: str, as_json: bool) -> int:
    try:
        bench, events = stop_bench(source)
    except InputError as error:
        return print_error(source, InputError(f"NOTHING WAS STOPPED. {error}"), as_json)
    safe, unsafe = ([e.text for e in events if e.kind == kind] for kind in (Kind.SAFE, Kind.UNSAFE))
    if as_json:
        print_json(
            {"source": source, "simulated": bench.simulated, "safe": safe, "unconfirmed": unsafe}
        )
    for text in () if as_json else safe:
        stdout.print(text + (" (simulated)" if bench.simulated else ""))
    print_unconfirmed(unsafe)
    return _TROUBLE if unsafe else 0


def acknowledge(source: str) -> int:
    try:
        bench = UnknownMotor(source).bench()
        if not bench.simulated:
            unlock(bench)
    except InputError as error:
        return print_error(source, error, as_json=False)
    stdout.print(f"{bench.name} is not locked")
    return 0
