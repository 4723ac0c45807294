"""Shows a recording as it was recorded, and a log once it is analysed."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from bench.analysis.guests.guest import find_diagnosers
from bench.analysis.offline import analyze_file
from bench.analysis.sources import LackingConstants
from bench.gui.jobs import Job
from bench.gui.session import Session
from bench.recording.hdf5 import is_hdf5
from bench.setup.benchfile import load_bench, preset_names
from bench.viewing.stored import StoredView
from scenarios.document import match_word
from scenarios.errors import InputError, Where

_latest: WeakKeyDictionary[Session, Job] = WeakKeyDictionary()


def open_file(session: Session, path: Path, opened: Callable[[], object] = lambda: None) -> None:
    """`opened` follows once it is on show."""
    is_preset = match_word(session.bench, preset_names())
    _open(session, path, None if is_preset else session.bench, opened)


def _open(session: Session, path: Path, bench: str | None, opened: Callable[[], object]) -> None:
    if _refused(session, path):
        return
    scratch = session.scratch

    def work(job: Job) -> tuple[StoredView, list[str]] | LackingConstants:
        if not path.is_file() or is_hdf5(path):
            return StoredView(path), []
        try:
            return _analysed(path, bench, session.diagnosers, scratch, job)
        except LackingConstants as lacking:
            if bench is None:
                return lacking
            advice = f"Add them to {bench} on the Bench page"
            raise InputError(f"{lacking.need}. {advice}", Where(str(path))) from None

    def done(made: tuple[StoredView, list[str]] | LackingConstants) -> None:
        if isinstance(made, LackingConstants):
            _offer_preset(session, path, made, opened)
        elif _refused(session, path):
            made[0].close()
        else:
            session.show(made[0])
            if made[1]:
                session.notices.note("\n".join(made[1]))
            opened()

    if session in _latest:  # A slow file must not take the place of one chosen after it.
        _latest[session].cancel()
    _latest[session] = session.start_job(f"Opening {path.name}", work, done)


def _analysed(
    log: Path, bench: str | None, own: Sequence[str], out: Path, job: Job
) -> tuple[StoredView, list[str]]:
    setup = load_bench(bench) if bench else None
    progress = partial(job.progress, f"Analysing {log.name}")
    result = analyze_file(log, setup, out=out, progress=progress, diagnosers=find_diagnosers(own))
    assert result.file
    how = f"with the bench '{setup.name}'" if setup else "without a bench"
    if not (setup and setup.model):
        how += ". There is no model, and so no verdict"
    said = f"{log.name} is analysed {how}. The Runs page can keep it as a recording."
    return StoredView(result.file), [said, *result.warnings]


def _offer_preset(
    session: Session, log: Path, lacking: LackingConstants, opened: Callable[[], object]
) -> None:
    preset = session.bench
    text = (
        f"{log.name}: {lacking.need}. Choose your own bench file and open the log again, or "
        f"use the simulated preset '{preset}', which is right only for that motor."
    )
    session.notices.confirm(text, "Use the preset", lambda: _open(session, log, preset, opened))


def _refused(session: Session, path: Path) -> bool:
    if session.busy:
        session.notices.tell(
            f"{path.name} cannot be opened while the bench is in use. Wait for it, or press Stop."
        )
    return session.busy
