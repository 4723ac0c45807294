"""Analyses a run with another model or method, and compares that with what was recorded."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QHeaderView, QPushButton

from bench.analysis import score_texts
from bench.analysis.guests.guest import find_diagnosers
from bench.analysis.methods import METHODS
from bench.analysis.offline import analyze_file
from bench.gui.jobs import Job
from bench.gui.look import words
from bench.gui.review.comparison_plot import draw_comparison
from bench.gui.review.pane import Pane, TextTable, canvas
from bench.gui.session import Session
from bench.gui.widgets import column, plain_label, plain_tip, row
from bench.recording.model import load_model
from bench.viewing.comparison import Comparison, compare
from bench.viewing.stored import StoredView

Keep = Callable[[Path, str, Callable[[Path], object]], object]
"""Takes a temporary recording, its name to be, and what follows once it is kept."""

_HINT = "Select one run, and choose a model or a method to compare with what was recorded."


class AgainPane(Pane):
    """A comparison stays while other runs are selected, since it may have taken long."""

    def __init__(self, session: Session, keep: Keep) -> None:
        super().__init__(session)
        self._keep = keep
        self._result: Path | None = None
        self._analysing: Job | None = None
        self.comparison: Comparison | None = None
        self.model, self.method = QComboBox(), QComboBox()
        self.model.addItem("the run's own")
        self.model.setMaximumWidth(200)
        self.method.addItems(METHODS)
        self.browse, self.analyse = QPushButton("Other model…"), QPushButton("Analyse")
        self.keep = QPushButton("Keep as a recording")
        self.keep.setEnabled(False)
        self.about, self.canvas = plain_label(_HINT, wrap=True), canvas()
        self.table = TextTable(["", "Recorded", "Again"])
        self.table.setMinimumHeight(50)
        self._arrange()
        self.browse.clicked.connect(
            lambda: session.notices.choose_file("Model", "Models (*.h5)", self._add_model)
        )
        self.analyse.clicked.connect(self._analyse)
        self.keep.clicked.connect(self._keep_result)
        session.restyled.connect(self._draw)
        self._draw()

    def _arrange(self) -> None:
        header = self.table.horizontalHeader()
        for section in (1, 2):
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.ResizeToContents)
        model = plain_label("Model"), self.model, self.browse
        bar = row(*model, 8, plain_label("Method"), self.method, self.analyse, None, self.keep)
        self.setLayout(column(bar, self.about, (row((self.canvas, 5), (self.table, 4)), 1)))

    def _load(self) -> None:
        self.analyse.setEnabled(self.file is not None)

    def _add_model(self, path: Path) -> None:
        if self.model.findData(str(path)) < 0:
            self.model.addItem(path.name, str(path))
        self.model.setCurrentIndex(self.model.findData(str(path)))
        self.model.setToolTip(plain_tip(str(path)))

    def _analyse(self) -> None:
        file, model, method = self.file, self.model.currentData(), self.method.currentText()
        assert file
        scratch, title = self.session.scratch, f"Analysing {file.name}"
        which = f"the model {Path(model).name}" if model else "its own model"

        def work(job: Job) -> tuple[Path, Comparison, str]:
            out = Path(tempfile.mkdtemp(dir=scratch))
            try:
                chosen, progress = model and load_model(Path(model)), partial(job.progress, title)
                own = find_diagnosers(self.session.diagnosers)
                result = analyze_file(
                    file, None, chosen, method, out=out, progress=progress, diagnosers=own
                )
                assert result.file
                with StoredView(file) as recorded, StoredView(result.file) as again:
                    comparison = compare(recorded, again)
                    about = (
                        f"{file.name}{' (simulated)' * result.simulated}. Recorded: "
                        f"{recorded.context.method} method, {recorded.attributes['outcome']}. "
                        f"Again: {method} method, {which}, {result.outcome}."
                    )
                job.progress(share=1.0)
                return result.file, comparison, about
            except Exception:
                shutil.rmtree(out, ignore_errors=True)
                raise

        if self._analysing:
            self._analysing.cancel()
        self._analysing = self.session.start_job(title, work, lambda made: self._show(*made))

    def _show(self, result: Path, comparison: Comparison, about: str) -> None:
        if self._result:
            shutil.rmtree(self._result.parent, ignore_errors=True)
        self._result, self.comparison = result, comparison
        self.about.setText(about)
        self.keep.setEnabled(True)
        rows: list[list[str]] = []
        headings = []
        for name, figures in comparison.figures.items():
            headings.append(len(rows))
            rows += [
                [score_texts.title(name)],
                *([words(text) for text in line] for line in figures),
            ]
        self.table.fill(rows, headings)
        self._draw()

    def _draw(self) -> None:
        draw_comparison(self.canvas, self.comparison)

    def _keep_result(self) -> None:
        def kept(_: Path) -> None:
            self.keep.setEnabled(self._result != result)

        if result := self._result:
            self._keep(result, result.stem, kept)
