"""Where the program keeps what outlasts it: locks on benches, and the window's layout and log."""

import os
from pathlib import Path

from platformdirs import user_state_path


def state_folder() -> Path:
    return Path(os.environ.get("THRUSTERBENCH_STATE") or user_state_path("thrusterbench"))
