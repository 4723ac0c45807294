import gc

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

import bench
from bench.gui.session import Session

LONG = 180_000  # ms


class User:
    """Does to the window what a person would."""

    def __init__(self, qtbot, session):
        self.qtbot, self.session = qtbot, session

    def click(self, button):
        assert button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=LONG)

    def wait_idle(self):
        self.wait(lambda: not self.session.busy and not self.session.jobs)

    def pick_file(self, path, replace=False):
        dialog = self.session.notices.file_dialog
        assert dialog.isVisible()
        dialog.selectFile(str(path))
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        if replace:
            self.click(self.session.notices.confirmation.go)


@pytest.fixture(scope="module", autouse=True)
def collect_afterwards():
    """A session takes collection over, and the other tests have no event loop to do it."""
    yield
    gc.collect()
    gc.enable()


@pytest.fixture
def session(qtbot, tmp_path):
    session = Session(tmp_path / "out")
    session.pace = 0.0
    yield session
    session.stop()
    User(qtbot, session).wait_idle()


@pytest.fixture
def user(qtbot, session):
    return User(qtbot, session)


@pytest.fixture(scope="session")
def demo_recording(tmp_path_factory):
    """Both diagnoses, both kinds of fault and a capture. Copy it before adding notes."""
    return bench.run("demo", out=tmp_path_factory.mktemp("demo")).file
