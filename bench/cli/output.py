"""What the commands print. With `--json`, standard output holds nothing but JSON."""

import io
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from bench.analysis import score_texts
from bench.analysis.result import Result
from bench.analysis.scores import Score
from bench.analysis.shaft_texts import shaft_lines
from bench.recording.records import Outcome
from scenarios.errors import InputError
from scenarios.units import show

BAD_INPUT = 2
EXIT_STATUS = {
    Outcome.PASSED: 0,
    Outcome.FAILED: 1,
    Outcome.TRIPPED: 3,
    Outcome.ERROR: 3,
    Outcome.INTERRUPTED: 3,
    Outcome.ABORTED: 130,
}
_MOST_CHANGES = 6

# On Windows, redirected output has a code page that lacks most letters.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")

# Users' text is never read as markup.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def progress_bar() -> Progress:
    text = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TimeRemainingColumn(), text
    return Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal)


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


def print_error(source: object, error: InputError, as_json: bool) -> int:
    if as_json:
        print_json({"source": str(source), "error": str(error)})
    stderr.print(str(error), style="red")
    return BAD_INPUT


def print_unconfirmed(texts: Iterable[str]) -> None:
    for text in texts:
        stderr.print(f"CHECK THE BENCH. {text}", style="bold white on red")


def print_outcome(
    source: str, outcome: Outcome, simulated: bool, lines: Iterable[tuple[str, str | None]]
) -> None:
    """Each line has its label. An empty one is left out."""
    style = "bold green" if outcome == Outcome.PASSED else "bold red"
    stdout.print(f"{source}: {outcome}{' (simulated)' if simulated else ''}", style=style)
    for label, line in lines:
        if line:
            stdout.print(f"  {label:12} {line}")


def score_lines(scores: Mapping[str, Score]) -> Iterator[tuple[str, str]]:
    for name, score in scores.items():
        yield "score", f"{name.replace('_', ' ')}: {score_texts.summary(score)}"


def print_result(result: Result, as_json: bool) -> None:
    print_unconfirmed(result.unconfirmed)
    if as_json:
        print_json(result.to_dict())
        return
    lines = [("reason", result.reason)]
    if result.load:
        lines += [("load", _changes(result.load, "verdict", "")), ("", _law(result.load))]
    if result.shaft_fit:
        lines += shaft_lines(result.shaft_fit)
    if result.thrust_loss:
        lines.append(("thrust loss", _changes(result.thrust_loss, "percent", " %")))
        lines += [("", text) for text in _loss(result.thrust_loss)]
    for name, own in result.diagnosers.items():
        key, unit = ("verdict", "") if own["kind"] == "load" else ("percent", " %")
        lines.append((name, _changes(own | {"calibrated": True, "doubt": None}, key, unit)))
    lines += score_lines(result.scores)
    for judged in result.expectations:
        word = {True: "met", False: "NOT MET", None: "open"}[judged.passed]
        lines.append((word, f"{judged.expectation}: {judged.detail}"))
    lines += [("warning", text) for text in result.warnings]
    lines.append(("recording", str(result.file or "")))
    print_outcome(result.source, result.outcome, result.simulated, lines)
    if result.operating_points:
        stdout.print(_points_table(result.operating_points))


def _changes(section: dict[str, Any], key: str, unit: str) -> str:
    if not section["calibrated"]:
        return "no verdict: there is no model for this thruster"
    changes = [f"{c[key]}{unit} at {c['time']:.2f} s" for c in section["changes"]]
    if len(changes) > _MOST_CHANGES:
        changes[1 : 2 - _MOST_CHANGES] = [f"({len(changes) - _MOST_CHANGES + 1} more)"]
    doubt = f" (not confirmed: {section['doubt']})" if section["doubt"] else ""
    return (" -> ".join(changes) or "no verdict") + doubt


def _loss(section: dict[str, Any]) -> Iterator[str]:
    if section["interval"]:
        low, high = section["interval"]
        onset = f", last change at {section['onset']:.1f} s" if section["onset"] is not None else ""
        yield (
            f"{section['estimate']:.1f} % ({low:.1f} to {high:.1f}) lost against the thrust at "
            f"{section['since']:.1f} s{onset}"
        )
    if section["causes"]:
        yield f"possible causes: {', '.join(section['causes'])}"


def _law(section: dict[str, Any]) -> str:
    torque = "" if section["torque"] is None else f"last torque {show(section['torque'], 'N*m')}, "
    if section["k"] is None:
        return f"{torque}k and B not separable at these speeds"
    k, b = (
        f"{section[key]:.3g}" + (f" +/- {error:.1g}" if (error := section[f"{key}_error"]) else "")
        for key in ("k", "B")
    )
    return f"{torque}k = {k} N*m*s^2, B = {b} N*m*s"


def _points_table(rows: list[dict[str, Any]]) -> Table:
    wanted = {
        "drive_speed": ("speed", "rad/s"),
        "drive_iq": ("iq", "A"),
        "load_torque": ("torque", "N*m"),
        "supply_voltage": ("supply", "V"),
        "supply_current": ("current", "A"),
        "efficiency": ("efficiency", ""),
    }
    shown = {key: column for key, column in wanted.items() if key in rows[0]}
    table = Table("point", *(title for title, _ in shown.values()), box=None, padding=(0, 0, 0, 2))
    for number, row in enumerate(rows, 1):
        table.add_row(row["name"] or str(number), *(show(row[k], u) for k, (_, u) in shown.items()))
    return table
