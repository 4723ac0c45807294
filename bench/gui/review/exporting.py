"""Asks where an export goes, and writes it in the background."""

from collections.abc import Sequence
from pathlib import Path

from bench.gui.jobs import Job
from bench.gui.session import Session

REPORT = ".html"
FORMATS = {".csv": "CSV file", ".mat": "MATLAB file", REPORT: "Report"}


def export(session: Session, recordings: Sequence[Path], suffix: str) -> None:
    """Only a report takes more than one recording."""

    def write(out: Path, job: Job) -> None:
        if suffix == REPORT:
            from bench.reporting.report import write_report  # slow to load

            write_report(recordings, out, job.progress)
        else:
            from bench.reporting.export import export_recording

            export_recording(recordings[0], out, job.progress)

    def chosen(out: Path) -> None:
        if out.suffix.lower() != suffix:
            session.notices.tell(f"{out.name} is not written: its name must end in {suffix}")
            return
        session.start_job(
            f"Writing {out.name}",
            lambda job: write(out, job),
            lambda _: session.notices.note(f"Written: {out}"),
        )

    name = recordings[0].stem if len(recordings) == 1 else "report"
    kinds = f"{FORMATS[suffix]} (*{suffix})"
    session.notices.choose_file("Export", kinds, chosen, save_as=name + suffix)
