"""What is always in view: the kind of bench, Run, Stop, both verdicts and every instrument."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QPushButton, QSizePolicy, QWidget

from bench.gui.lamps import Lamps
from bench.gui.session import Session
from bench.gui.verdicts import Verdicts
from bench.gui.widgets import heading, plain_label, plain_tip, row
from bench.planning.plan import Plan
from bench.setup.benchfile import preset_names
from scenarios.errors import InputError

PACES = {"Real time": 1.0, "5 times": 5.0, "20 times": 20.0, "Fastest": 0.0}
_RECENT_BENCHES = 8
_KINDS = {
    "SIMULATED": "background: #dbeafe; color: #1e3a8a",
    "LIVE HARDWARE": "background: #ffd400; color: black",
    "NO BENCH": "background: #d0d0d0; color: black",
}
_STOP_STYLE = """
QPushButton {font-size: 17pt; font-weight: 700; border-radius: 6px; padding: 0 26px;
             background: #c62828; color: white}
QPushButton:hover, QPushButton:focus {background: #dd2c2c}
QPushButton:pressed {background: #8e1b1b}
"""


class Header(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.kind, self.bench, self.pace = plain_label(), QComboBox(), QComboBox()
        self.kind.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.bench.setToolTip("A simulated preset, or a bench file")
        self.bench.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.bench.setMinimumContentsLength(16)
        self.bench.activated.connect(self._pick_bench)
        self.pace.setToolTip("How fast a simulated bench runs. It can be changed during a run")
        self.pace.addItems(list(PACES))
        self.pace.currentTextChanged.connect(lambda name: session.set_pace(PACES[name]))
        self.run = QPushButton("Run")
        self.run.setToolTip("Run and record (F5). Real hardware is armed first")
        self.run.setFont(heading().font())
        self.run.setMinimumSize(130, 30)
        # Never disabled, so that nobody has to wonder whether it would work.
        self.stop = QPushButton("STOP\nEsc")
        self.stop.setToolTip("Release the drive and switch the supply off (Esc)")
        self.stop.setStyleSheet(_STOP_STYLE)
        self.stop.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.stop.pressed.connect(session.stop)
        self.verdicts, self.lamps = Verdicts(session), Lamps(session)
        self._arrange()
        session.bench_changed.connect(self._show_bench)
        session.busy_changed.connect(self._show_busy)
        self._show_bench()

    def show_run(self, plan: Plan) -> None:
        """The bench's file may have been changed since it was chosen."""
        self._show_kind(plan.bench.simulated)
        if plan.scenario.is_manual:
            self.pace.setCurrentText("Real time")

    def _arrange(self) -> None:
        self.bench.setAccessibleName("Bench")
        self.pace.setAccessibleName("Pace")
        choices = 10, plain_label("Bench"), self.bench, 10, plain_label("Pace"), self.pace
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(4)
        grid.addLayout(row(self.kind, *choices, 10, self.run, None, spacing=6), 0, 0, 1, 2)
        grid.addWidget(self.verdicts, 1, 0)
        grid.addWidget(self.lamps, 1, 1)
        grid.addWidget(self.stop, 0, 2, 2, 1)
        grid.setColumnStretch(0, 1)

    def _pick_bench(self, index: int) -> None:
        session, source = self._session, self.bench.itemData(index)
        self.bench.setCurrentIndex(self.bench.findData(session.bench))
        if source:
            session.choose_bench(source)
        else:
            session.notices.choose_file(
                "Open a bench file",
                "Bench files (*.yaml *.yml)",
                lambda path: session.choose_bench(str(path)),
            )

    def _show_busy(self) -> None:
        session = self._session
        self.bench.setEnabled(not session.busy)
        self.run.setEnabled(not session.busy)
        if not session.busy and self._behind:
            self._show_bench()

    def _show_bench(self) -> None:
        """While a bench is at work, the header stays with it."""
        session = self._session
        self._behind = session.busy
        if self._behind:
            return
        self._list_benches()
        try:
            bench = session.loaded_bench(incomplete=True)
        except InputError as error:
            bench = None
            session.notices.tell(f"{error}. Mend it in the Bench tab.")
        self.lamps.show_bench(bench)
        # A file with only a thruster serves for logs.
        self._show_kind(bench.simulated if bench and bench.instruments else None)
        self.pace.setEnabled(bool(bench and bench.simulation))

    def _show_kind(self, simulated: bool | None) -> None:
        kind = {True: "SIMULATED", False: "LIVE HARDWARE", None: "NO BENCH"}[simulated]
        self.kind.setText(kind)
        self.kind.setStyleSheet(
            f"font-weight: 700; padding: 0 14px; border-radius: 4px; {_KINDS[kind]}"
        )

    def _list_benches(self) -> None:
        settings, source, presets = self._session.settings, self._session.bench, preset_names()
        recent = [str(file) for file in settings.value("benches", [], list)]  # type: ignore[attr-defined]
        if source not in presets:
            recent = list(dict.fromkeys([source, *recent]))[:_RECENT_BENCHES]
            settings.setValue("benches", recent)
        self.bench.clear()
        for name in presets:
            self.bench.addItem(f"{name} (simulated)", name)
        for file in recent:
            self.bench.addItem(Path(file).name, file)
            last = self.bench.count() - 1
            self.bench.setItemData(last, plain_tip(file), Qt.ItemDataRole.ToolTipRole)
        self.bench.addItem("Open a file…")
        self.bench.setCurrentIndex(self.bench.findData(source))
