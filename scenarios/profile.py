"""A speed profile, from a table."""

from pathlib import Path

import numpy as np

from scenarios.document import Node
from scenarios.steps import Profile
from scenarios.table import read_table

COLUMNS = ("time", "speed")


def read_profile(path: Path, node: Node) -> Profile:
    table = read_table(path, COLUMNS)
    time, speed = table.find("time"), table.find("speed")
    if time is None or speed is None:
        raise table.error("a profile needs two columns, like 'time [s],speed [rpm]'")
    if table.quoted:
        raise table.error(f"{table.quoted} lines are inside quotation marks. Remove the marks")
    times, speeds = table.numbers(time, "s"), table.numbers(speed, "rad/s")
    for bad, message in (
        (~np.isfinite(times + speeds), "this row lacks its time or speed"),
        (np.diff(times, prepend=times[0]) < 0, "time goes backwards here. Sort the rows by time"),
    ):
        if bad.any():
            raise table.error(message, int(time.cells.index[int(bad.argmax())]))
    times = times - times[0]
    if times[-1] == 0:
        raise table.error("a profile needs rows at two or more times")
    return Profile(node.text(), times, speeds, where=node.where, duration=float(times[-1]))
