"""Turns a temporary recording into one that lasts."""

import os
import shutil
from pathlib import Path

from bench.recording.folder import RunFolder
from scenarios.errors import InputError, Where


def keep(recording: Path, out: Path, name: str) -> Path:
    """A copy in `out`, which appears whole or not at all and replaces nothing."""
    folder = RunFolder.reserve(out, name)
    try:
        with recording.open("rb") as source, folder.draft.open("wb") as draft:
            shutil.copyfileobj(source, draft)
            draft.flush()
            os.fsync(draft.fileno())
        return folder.publish()
    except OSError as error:
        raise InputError(f"cannot write here: {error.strerror}", Where(str(out))) from None
    finally:
        folder.remove()
