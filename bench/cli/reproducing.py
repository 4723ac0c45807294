"""`reproduce`: a paper's tables beside ours, and plots."""

import math
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bench.cli.output import print_error, print_json, progress_bar, stdout
from bench.studies.reproduction import Row, Table, reproduce, save_figures
from bench.whole_file import writing
from scenarios.errors import InputError


def reproduce_subject(subject: str, seeds: range, out: Path, as_json: bool) -> int:
    try:
        with writing(out):  # before the wait, not after it
            out.mkdir(parents=True, exist_ok=True)
        with progress_bar() as bar:
            task = bar.add_task("", total=len(seeds))
            made = reproduce(
                subject,
                seeds,
                lambda text, done: bar.update(task, description=text, completed=done),
            )
            with writing(out):
                files = [str(file) for file in save_figures(made.figures, out)]
    except InputError as error:
        return print_error(subject, error, as_json)

    if as_json:
        tables = {table.name: [_as_json(row) for row in table.rows] for table in made.tables}
        about = {"source": subject, "paper": made.paper, "simulated": True, "seeds": list(seeds)}
        print_json(about | {"notes": list(made.notes), "tables": tables, "files": files})
        return 0
    stdout.print(made.paper, style="bold")
    span = f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}"
    stdout.print(f"The paper's figures beside ours (simulated, {span})")
    for table in made.tables:
        stdout.print()
        _print_table(table)
    stdout.print()
    for note in made.notes:
        stdout.print(textwrap.fill(note, 80))
    stdout.print("\nPlots:", *files, sep="\n  ")
    return 0


def _as_json(row: Row) -> dict[str, Any]:
    values = {name: value if math.isfinite(value) else None for name, value in row.values.items()}
    return {**row.labels, "source": row.source, "values": values, "note": row.note}


def _print_table(table: Table) -> None:
    """As plain lines, so that a narrow terminal cuts no figure short."""
    names = dict.fromkeys(name for row in table.rows for name in row.labels)
    widths = {name: max(len(row.labels.get(name, "")) for row in table.rows) for name in names}

    def line(labels: Mapping[str, str], source: str, rest: str) -> str:
        texts = [labels.get(name, "").ljust(width) for name, width in widths.items()]
        return "  ".join([*texts, source.ljust(5), rest]).rstrip()

    def cells(texts: list[str]) -> str:
        pairs = zip(texts, table.columns, strict=True)
        return "  ".join(text.rjust(max(len(column), 6)) for text, column in pairs)

    stdout.print(table.title, style="bold")
    stdout.print(line({}, "", cells([column.replace("_", " ") for column in table.columns])))
    for row in table.rows:
        texts = [f"{row.values[name]:.2f}" if name in row.values else "" for name in table.columns]
        style = "dim" if row.source == "paper" else None
        stdout.print(line(row.labels, row.source, row.note or cells(texts)), style=style)
