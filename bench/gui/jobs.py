"""Long work on a thread, so that the window never waits for a disk or a diagnoser."""

import logging
import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.gui.log import log_path
from scenarios.errors import InputError

Post = Callable[[Callable[[], object]], None]


class Cancelled(Exception):
    """Raised in a job's thread. It needs no message."""


class Mailbox:
    """Calls that threads leave for the window's own."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.post: Post = self._calls.put

    def deliver(self) -> None:
        for _ in range(self._calls.qsize()):
            self._calls.get()()


def explain(error: BaseException) -> str:
    """What to tell the user. The details of a surprise go to the log."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("thrusterbench").error("unexpected failure", exc_info=error)
    return (
        f"Something failed unexpectedly: {error}. Recordings are not affected. Try again, and if "
        f"it fails again, report it with the details in {log_path()}"
    )


class Job:
    def __init__(self, title: str) -> None:
        self.text = title
        self.share: float | None = None  # of the work that is done, if that is known
        self.cancelled = False

    def progress(self, text: str = "", share: float | None = None) -> None:
        """The work calls this often. It raises Cancelled once the user has cancelled."""
        if self.cancelled:
            raise Cancelled
        self.text, self.share = text or self.text, share

    def cancel(self) -> None:
        self.cancelled = True

    def start(
        self,
        work: Callable[[], Any],
        post: Post,
        ended: Callable[[Any, Exception | None], object],
    ) -> None:
        def run() -> None:
            try:
                post(partial(ended, work(), None))
            except Exception as error:
                post(partial(ended, None, error))

        threading.Thread(target=run).start()
