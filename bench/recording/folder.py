"""The folder `NAME.partial` that holds a run until it has become `NAME.h5`."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from scenarios.errors import InputError, Where

_SUFFIX = ".partial"


def control_lock(folder: Path) -> BaseFileLock:
    """Held by the control process, which may outlive the front process."""
    return FileLock(folder / "control.lock")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path / "journal"
        self.draft = path / "draft.h5"
        self.target = path.with_suffix(".h5")
        self._lock = FileLock(path / "front.lock", thread_local=False)

    @classmethod
    def reserve(cls, out: Path, name: str) -> "RunFolder":
        """Claim a name that no other run, finished or not, has."""
        stem = re.sub(r"[^\w-]+", "-", name).strip("-").encode()[:120].decode(errors="ignore")
        try:
            out.mkdir(parents=True, exist_ok=True)
            for number in itertools.count(1):
                folder = cls(out / f"{stem}{f'_{number}' if number > 1 else ''}{_SUFFIX}")
                try:
                    folder.path.mkdir()
                except FileExistsError:
                    continue
                if not folder.target.exists():
                    break
                folder.path.rmdir()
            folder._lock.acquire()
        except OSError as error:
            raise InputError(f"cannot record here: {error.strerror}", Where(str(out))) from None
        return folder

    @classmethod
    def abandoned(cls, out: Path) -> Iterator["RunFolder"]:
        """Claim, in turn, each run that no process is working on."""
        for journal in sorted(out.glob(f"*{_SUFFIX}/journal")):
            folder = cls(journal.parent)
            try:
                folder._lock.acquire(blocking=False)
                control_lock(folder.path).acquire(blocking=False).lock.release()
                if journal.exists():
                    yield folder
            except (Timeout, OSError):
                continue
            finally:
                folder.release()

    def publish(self) -> Path:
        self.draft.replace(self.target)
        if sys.platform != "win32":  # The new name must be on disk before the journal goes.
            with suppress(OSError), ExitStack() as stack:
                stack.callback(os.close, folder := os.open(self.target.parent, os.O_RDONLY))
                os.fsync(folder)
        self.remove()
        return self.target

    def remove(self) -> None:
        with suppress(OSError):  # Windows refuses while a backup or a virus scanner has it open.
            self.journal.unlink()  # While we hold the lock, so that nobody recovers it.
        self.release()
        shutil.rmtree(self.path, ignore_errors=True)

    def release(self) -> None:
        self._lock.release(force=True)
