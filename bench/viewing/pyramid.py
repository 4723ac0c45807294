"""A live stream in bounded memory: recent samples whole, and older ones as their extremes."""

from collections.abc import Sequence

import numpy as np

from bench.viewing.outline import Array, Outline, around, outline
from diagnosis.protocol import Block

KEPT = 32768  # samples at least, at full resolution
_KEPT_ABOVE = 8192  # rows of each coarser level
_FACTOR = 4


class _Level:
    def __init__(self, sides: int, channels: int, kept: int) -> None:
        self._kept, self._count, self._merged = kept, 0, 0
        self._time = np.empty(2 * kept)
        self._values = np.empty((sides, channels, 2 * kept), np.float32)
        self._is_whole = True

    @property
    def time(self) -> Array:
        return self._time[: self._count]

    @property
    def values(self) -> Array:
        """The lows of each channel, and last its highs. For single samples these are one."""
        return self._values[..., : self._count]

    def holds(self, since: float) -> bool:
        return self._is_whole or self._time[0] <= since

    def extend(self, time: Array, values: Array) -> None:
        if self._count + len(time) > len(self._time):
            dropped = self._count - self._kept
            self._time[: self._kept] = self.time[dropped:]
            self._values[..., : self._kept] = self.values[..., dropped:]
            self._count, self._merged, self._is_whole = self._kept, self._merged - dropped, False
        new = slice(self._count, self._count + len(time))
        self._time[new], self._values[..., new], self._count = time, values, new.stop

    def merge(self) -> tuple[Array, Array]:
        """The new rows of the next level."""
        rows = slice(self._merged, self._count - self.waiting % _FACTOR)
        self._merged = rows.stop
        sides, channels, _ = self._values.shape
        groups = self._values[..., rows].reshape(sides, channels, -1, _FACTOR)
        extremes = np.fmin.reduce(groups[0], axis=-1), np.fmax.reduce(groups[-1], axis=-1)
        return self._time[rows][::_FACTOR], np.stack(extremes)

    @property
    def waiting(self) -> int:
        return self._count - self._merged


class Pyramid:
    def __init__(self, channels: Sequence[str]) -> None:
        self._rows = {name: row for row, name in enumerate(channels)}
        self._levels = [_Level(1, len(channels), KEPT)]

    def add(self, block: Block) -> None:
        time, values = block["time"], np.array([[block[name] for name in self._rows]], np.float32)
        for start in range(0, len(time), _KEPT_ABOVE):
            piece = slice(start, start + _KEPT_ABOVE)
            self._levels[0].extend(time[piece], values[..., piece])
            self._climb()

    def outline(self, channel: str, start: float, end: float, columns: int) -> Outline:
        for level in self._levels:
            rows = around(level.time, start, end)
            if level.holds(start) and rows.stop - rows.start <= 2 * _FACTOR * columns:
                break
        sides = list(level.values[:, self._rows[channel], rows])
        return outline(level.time[rows], sides[0], sides[-1], (end - start) / columns)

    def holds(self, since: float) -> bool:
        return self._levels[0].holds(since)

    def recent(self) -> Block:
        """The samples that are still kept whole. They are overwritten by a later `add`."""
        level = self._levels[0]
        return {"time": level.time} | dict(zip(self._rows, level.values[0], strict=True))

    def _climb(self) -> None:
        height = 0
        while self._levels[height].waiting >= _FACTOR:
            if height + 1 == len(self._levels):
                if self._levels[height].waiting < 256:  # Until then it is coarse enough itself.
                    return
                self._levels.append(_Level(2, len(self._rows), _KEPT_ABOVE))
            self._levels[height + 1].extend(*self._levels[height].merge())
            height += 1
