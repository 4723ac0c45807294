"""The file that takes the details of failures."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from bench.state import state_folder


def log_path() -> Path:
    return state_folder() / "window.log"


def start_log() -> None:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(
        log_path(), maxBytes=2_000_000, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger = logging.getLogger("thrusterbench")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
