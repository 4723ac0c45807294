"""`report`, `export` and `list`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from rich.table import Table

from bench import api
from bench.analysis.score_texts import duration
from bench.cli.output import print_error, print_json, progress_bar, stderr, stdout
from bench.cli.runs import recover_and_tell
from bench.recording.catalogue import Entry, list_runs, read_entry
from bench.recording.records import Outcome
from bench.reporting.target import Progress
from scenarios.errors import InputError, Where, suggest


def report(recordings: list[Path], out: Path, as_json: bool) -> int:
    return _write(recordings, lambda tell: api.report(recordings, out=out, progress=tell), as_json)


def export(recording: Path, out: Path, as_json: bool) -> int:
    return _write([recording], lambda tell: api.export(recording, out=out, progress=tell), as_json)


def _write(recordings: Sequence[Path], write: Callable[[Progress], Path], as_json: bool) -> int:
    source = " ".join(map(str, recordings))
    try:
        with progress_bar() as bar:
            task = bar.add_task("", total=1)
            out = write(lambda text, share: bar.update(task, description=text, completed=share))
    except InputError as error:
        return print_error(source, error, as_json)
    simulated = any((entry := read_entry(path)) and entry.simulated for path in recordings)
    if as_json:
        print_json({"source": source, "file": str(out), "simulated": simulated})
    else:
        stdout.print(f"{out}{' (from simulated runs)' if simulated else ''}")
    return 0


def list_folder(
    folder: Path, outcomes: list[str], text: str, bench: str, since: datetime | None, as_json: bool
) -> int:
    known = [str(outcome) for outcome in Outcome]
    try:
        if wrong := [outcome for outcome in outcomes if outcome not in known]:
            raise InputError(f"there is no outcome '{wrong[0]}'. {suggest(wrong[0], known)}")
        if not folder.is_dir():
            raise InputError("no such folder", Where(str(folder)))
        recover_and_tell(folder)
        entries = list_runs(folder)
    except InputError as error:
        return print_error(folder, error, as_json)
    found = [
        entry
        for entry in entries
        if entry.matches(text)
        and (not outcomes or entry.outcome in outcomes)
        and bench.casefold() in entry.bench.casefold()
        and (since is None or entry.started >= since.astimezone())
    ]
    for entry in found if as_json else ():
        plain = {"file": str(entry.file), "started": entry.started.isoformat()}
        print_json(asdict(entry) | plain | {"error": entry.error or None})
    if found and not as_json:
        # Never narrower than its content, so that a file's name can be copied whole.
        table = _table(found)
        table.width = stdout.measure(table, options=stdout.options.update_width(1000)).maximum
        stdout.print(table, crop=False, soft_wrap=False, width=table.width)
    for entry in found:
        if entry.error:
            stderr.print(entry.error, style="red")
    stderr.print(f"{len(found)} of {len(entries)} runs in {folder}")
    return 0


def _table(entries: Sequence[Entry]) -> Table:
    table = Table("started", "name", "outcome", "bench", "length", "verdict", "file", box=None)
    for entry in entries:
        loss = "" if entry.thrust_loss is None else f"{entry.thrust_loss:g} % lost"
        table.add_row(
            f"{entry.started:%Y-%m-%d %H:%M}",
            " ".join(entry.name.split())[:40],
            entry.outcome or "unreadable",
            entry.bench + (" (simulated)" if entry.simulated else ""),
            "" if entry.duration is None else duration(entry.duration),
            ", ".join(filter(None, (entry.verdict, loss))),
            entry.file.name,
        )
    return table
